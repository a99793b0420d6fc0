#pragma once

#include <rocketmq/Configuration.h>
#include <rocketmq/Message.h>

#include <mutex>
#include <system_error>

#include "driver.hpp"

namespace cpp {

using driver::Json;

template <typename Message>
constexpr bool has_priority = requires(const Message& message) { message.priority(); };

std::shared_ptr<driver::Client> build_producer(const Json& start, std::shared_ptr<driver::Callbacks> callbacks);
std::shared_ptr<driver::Client> build_push(const Json& start, std::shared_ptr<driver::Callbacks> callbacks);
std::shared_ptr<driver::Client> build_simple(const Json& start, const std::shared_ptr<driver::Callbacks>& callbacks);

// `own_options` are those that the kind of client takes beside the common ones.
rocketmq::Configuration configuration_of(const Json& start, const driver::Names& own_options);

rocketmq::MessageConstPtr build_message(const Json& fields);
Json describe(const rocketmq::Message& message);

inline void throw_if_failed(const std::error_code& error) {
  if (error) {
    throw std::system_error(error);
  }
}

// A producer or a simple consumer has no close: the application destroys it. A call that is in progress shares the
// object, so the last of them destroys it.
template <typename Object>
class ClosedByDestruction : public driver::Client {
 public:
  explicit ClosedByDestruction(Object object) : object_(std::make_shared<Object>(std::move(object))) {}

  void close() override {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Object> closing = std::move(object_);
    lock.unlock();
  }

 protected:
  std::shared_ptr<Object> object() {
    const std::scoped_lock lock(mutex_);
    if (!object_) {
      throw driver::Unsupported("a call after close, which destroys the client");
    }
    return object_;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<Object> object_;
};

}  // namespace cpp
