#include <algorithm>
#include <map>

#include "harness/scenario/step.hpp"

namespace rmqconform {
namespace {

// By a verb, a mode, an option, a message's field, a listener's answer or a kind of filter.
const std::map<std::string_view, std::string_view>& implied_capabilities() {
  static const std::map<std::string_view, std::string_view> implied = {{"access_key", "credentials"},
                                                                       {"async", "send_async"},
                                                                       {"async_calls", "async_calls"},
                                                                       {"attempt_timeout_ms", "attempt_timeout"},
                                                                       {"auto_batch_ms", "auto_batch"},
                                                                       {"avoid_failed_brokers", "avoid_failed_brokers"},
                                                                       {"batch", "send_batch"},
                                                                       {"broadcast", "broadcast"},
                                                                       {"bulk", "bulk"},
                                                                       {"cache_messages", "cache_limits"},
                                                                       {"cache_mib", "cache_limits"},
                                                                       {"close_wait_ms", "close_wait"},
                                                                       {"default_identity", "default_identity"},
                                                                       {"delay_level", "delay_level"},
                                                                       {"deliver_at_ms", "delay_time"},
                                                                       {"deliver_in_ms", "delay_time"},
                                                                       {"edit", "acting"},
                                                                       {"exit", "exit"},
                                                                       {"hold_callback", "acting"},
                                                                       {"idle_ms", "usage"},
                                                                       {"in_flight_messages", "in_flight_limits"},
                                                                       {"in_flight_mib", "in_flight_limits"},
                                                                       {"inside", "acting"},
                                                                       {"lite_topic", "lite_send"},
                                                                       {"measure", "usage"},
                                                                       {"namespace", "namespace"},
                                                                       {"oneway", "send_oneway"},
                                                                       {"orderly", "orderly"},
                                                                       {"parallel_groups", "parallel_groups"},
                                                                       {"partial", "partial_batch"},
                                                                       {"pop", "pop"},
                                                                       {"priority", "priority"},
                                                                       {"recall", "recall"},
                                                                       {"request", "request_reply"},
                                                                       {"retry_not_stored", "retry_not_stored"},
                                                                       {"reuse", "acting"},
                                                                       {"send_many", "bulk"},
                                                                       {"shared_instance", "shared_instance"},
                                                                       {"short_heartbeats", "short_heartbeats"},
                                                                       {"sql", "sql_filter"},
                                                                       {"suspend", "suspend"},
                                                                       {"tls", "tls"},
                                                                       {"trace", "trace"},
                                                                       {"transaction", "transaction"},
                                                                       {"transactions", "transaction"},
                                                                       {"vip", "vip"}};
  return implied;
}

}  // namespace

std::vector<std::string> capabilities_for(const Step& step) {
  if (!step.when.empty()) {
    return {};
  }
  std::vector<std::string> words;
  const auto add_keys = [&](const JsonObject& object) {
    for (const auto& entry : object) {
      words.emplace_back(entry.value() == false ? "" : entry.key());
    }
  };
  add_keys(step.source.as_object());
  add_keys(members(step.source, "options"));
  for (const Json& message : as_list(member(step.source, "send"))) {
    add_keys(message.as_object());
  }
  for (const std::string_view path :
       {"mode", "send_many.mode", "listener.do", "subscriptions.filter", "subscribe.filter"}) {
    for (const Json* word : values_at(step.source, path)) {
      words.emplace_back(as_text(*word));
    }
  }
  std::vector<std::string> capabilities(step.call == ApiCall::start ? 1 : 0, std::string(client_kinds.of(step.kind)));
  for (const std::string& word : words) {
    if (const auto found = implied_capabilities().find(word); found != implied_capabilities().end()) {
      capabilities.emplace_back(found->second);
    }
  }
  return capabilities;
}

}  // namespace rmqconform
