#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "base/timeline.hpp"
#include "fakes/model/receipt_handle.hpp"
#include "fakes/model/store.hpp"

namespace rmqconform::model {

class Broker;

// Messages popped in no order. One that is not acknowledged in its time is copied to the group's POP retry topic.
class InvisibleMessages {
 public:
  explicit InvisibleMessages(Broker& broker) : broker_(broker) {}
  ~InvisibleMessages() { clear(); }
  InvisibleMessages(const InvisibleMessages&) = delete;
  InvisibleMessages& operator=(const InvisibleMessages&) = delete;

  // A suspended message comes back without having used an attempt.
  void hide(std::string_view group, MessagePtr message, const ReceiptHandle& handle, bool suspended = false);
  // Returns the message, or null if the handle hides none.
  MessagePtr remove(std::string_view group, std::string_view topic, const ReceiptHandle& handle);

  int64_t count(std::string_view group) const;
  int64_t bring_back_all();  // Returns how many.

  void forget_topic(std::string_view topic);
  void clear();

 private:
  using Delivery = std::tuple<int32_t, int64_t, int64_t, int64_t>;
  struct Hidden {
    MessagePtr message;
    bool suspended = false;
    Timeline::Timer timer;
  };
  using Deliveries = std::map<Delivery, Hidden>;

  static Delivery delivery_of(const ReceiptHandle& handle);
  void bring_back(const std::string& group, const Message& message, int64_t pop_ms, bool suspended);

  Broker& broker_;
  ByName<ByName<Deliveries>> by_topic_;  // And then by group.
};

}  // namespace rmqconform::model
