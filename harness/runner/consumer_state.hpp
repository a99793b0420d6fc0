#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/scenario/step.hpp"

namespace rmqconform {

// A running consumer, as the steps have left it.
struct ConsumerState {
  const Step* start = nullptr;
  std::set<std::string> topics;
  std::map<std::string, double> lite_topics;  // With the time of subscribing.
  bool is_paused = false;

  const StartClient& settings() const { return *start->get<StartClient>(); }
};

// Follows the steps, so that `settle` knows which messages each group has to process.
class ConsumerStates {
 public:
  void note_start(const Step& step, bool started);
  void note_call(const Step& step, const Json& arguments, bool went_well, double now_ms);
  void note_moved(const std::string& group) { moved_groups_.insert(group); }
  void note_bulk_send(const std::string& prefix, const SendMany& send) { bulk_sends_.emplace(prefix, &send); }
  void forget(const std::string& client) { running_.erase(client); }

  const std::map<std::string, ConsumerState>& running() const { return running_; }
  // Whether a seek or an administrator moved the group, which may then skip messages.
  bool was_moved(const std::string& group) const { return moved_groups_.contains(group); }
  // Whether every filter that the group ever had for the topic lets this tag through. False after any SQL filter.
  bool passes_filters(const std::string& group, const std::string& topic, std::string_view tag) const;
  // The step that sent a bulk message; null if none did.
  const SendMany* bulk_send_of(std::string_view body) const;

 private:
  std::map<std::string, ConsumerState> running_;
  std::multimap<std::pair<std::string, std::string>, Subscription> filters_;
  std::set<std::string> moved_groups_;
  std::map<std::string, const SendMany*, std::less<>> bulk_sends_;
};

// What the bodies of one `send_many` call start with. Their index follows.
std::string bulk_prefix(const Step& step, int64_t round);

}  // namespace rmqconform
