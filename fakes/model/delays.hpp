#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/timeline.hpp"
#include "fakes/model/store.hpp"

namespace rmqconform::model {

class Broker;

constexpr int32_t max_delay_level = 18;

struct RecallHandle {
  std::string topic;
  std::string broker;
  int64_t deliver_ms = 0;
  std::string message_id;

  std::string encode() const;
  static RecallHandle decode(std::string_view handle);  // Throws a Refusal with illegal_operation.
};

// Messages that wait on a system topic for their time: by delay level, or by timestamp.
class Delays {
 public:
  explicit Delays(Broker& broker) : broker_(broker) {}
  ~Delays() { clear(); }
  Delays(const Delays&) = delete;
  Delays& operator=(const Delays&) = delete;

  // If the message asks for a delay, readdresses it to its system topic and returns when it is due. Throws Refusal.
  std::optional<int64_t> divert(Message& message) const;
  // The wait before that retry, from 1, where the group or `quick` overrides what a remoting consumer asks for.
  std::optional<int64_t> retry_delay_ms(std::string_view group_name, int64_t retry) const;
  void deliver_at(int64_t due_ms, const MessagePtr& diverted);
  // Returns the message's id. Like the real broker, succeeds also when no such message waits. Throws Refusal.
  std::string recall(std::string_view topic, std::string_view handle);
  int64_t deliver_retries_now();  // Those that consumers sent back. Returns how many.
  int64_t waiting_for(std::string_view topic) const;
  void clear();

 private:
  int64_t divert_by_level(Message& message, int64_t level) const;
  std::optional<int64_t> divert_by_time(Message& message) const;
  void retire(const Message& diverted);
  void deliver(const MessagePtr& diverted);

  struct Waiting {
    MessagePtr message;
    Timeline::Timer timer;
  };
  Broker& broker_;
  ByName<int64_t> counts_;                                      // By the topic that they wait to enter.
  std::map<std::pair<std::string, int64_t>, Waiting> waiting_;  // By message id and commit-log offset.
};

}  // namespace rmqconform::model
