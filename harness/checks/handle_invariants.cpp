// The invariants of gRPC requests that name a delivered message by its receipt handle.
#include <fmt/format.h>

#include <map>
#include <set>

#include "harness/checks/invariants.hpp"
#include "harness/checks/recent_map.hpp"

namespace rmqconform {
namespace {

// The parts of a request that each name one message.
std::span<const Json> handle_uses(const Json& exchange) {
  if (lacks_request(exchange)) {
    return {};
  }
  if (is(exchange, "op", "change_invisible") || is(exchange, "op", "dead_letter")) {
    return {&exchange, 1};
  }
  const JsonArray& entries = items(exchange, "entries");
  return {entries.data(), entries.size()};
}

class MissingLiteTopics : public TrafficCheck {
 public:
  bool add(const Json& exchange) override {
    learn_kind_of_group(exchange);
    for (const Json& message : delivered_by(exchange)) {
      if (has(message, "lite_topic") && has(message, "receipt_handle")) {
        lite_topics_[text(message, "message_id") + text(message, "receipt_handle")] = text(message, "lite_topic");
      }
    }
    bool is_blamed = false;
    for (const Json& entry :
         lite_topics_.empty() || !is(exchange, "protocol", "grpc") ? std::span<const Json>() : handle_uses(exchange)) {
      is_blamed = judge_use(exchange, entry) || is_blamed;
    }
    return is_blamed;
  }

  Findings findings(const Evidence& evidence) const override {
    Findings all;
    for (const auto& [group, findings] : by_group_) {
      // A plain group may read the parent topic, and then names no lite topic.
      if (!plain_groups_.contains(group) && (evidence.whole || lite_groups_.contains(group))) {
        all.add(findings);
      }
    }
    return all;
  }

 private:
  void learn_kind_of_group(const Json& exchange) {
    const bool says_lite = as_text(member(exchange, "kind")).starts_with("lite");
    // Where the group's Settings were missed, the server's refusal of an ack also shows that it is a lite group.
    if (says_lite || is(exchange, "op", "sync_lite") ||
        (is(exchange, "op", "ack") && (has(exchange, "lite_topic") || is(exchange, "status", "SYSTEM_ERROR")))) {
      lite_groups_.insert(text(exchange, "group"));
    } else if (has(exchange, "kind")) {
      plain_groups_.insert(text(exchange, "group"));
    }
  }

  bool judge_use(const Json& exchange, const Json& entry) {
    const std::string id = text(entry, "message_id");
    const std::string* delivered = lite_topics_.find(id + text(entry, "receipt_handle"));
    if (delivered == nullptr) {
      return false;
    }
    const std::string wanted = *delivered;
    if (has(entry, "new_receipt_handle")) {
      lite_topics_[id + text(entry, "new_receipt_handle")] = wanted;
    }
    Findings& findings = by_group_[text(exchange, "group")];
    findings.judged();
    if (is(entry, "lite_topic", wanted)) {
      return false;
    }
    findings.blame(exchange,
                   fmt::format("lite_topic is {}, but the message came from lite topic \"{}\"",
                               has(entry, "lite_topic") ? compact(member(entry, "lite_topic")) : "missing", wanted));
    return true;
  }

  RecentMap<std::string> lite_topics_;  // By message id and handle.
  std::set<std::string> plain_groups_;
  std::set<std::string> lite_groups_;
  std::map<std::string, Findings> by_group_;
};

// A driver makes one call at a time and shows all its traffic. The check is looser for any other program.
class StaleHandles : public TrafficCheck {
 public:
  bool add(const Json& exchange) override {
    if (is(exchange, "protocol", "remoting") || has(exchange, "malformed")) {
      return false;
    }
    for (const Json& message : delivered_by(exchange)) {
      handles_[text(message, "receipt_handle")];
    }
    bool is_blamed = false;
    for (const Json& entry : handle_uses(exchange)) {
      is_blamed = judge_use(exchange, entry) || is_blamed;
    }
    return is_blamed;
  }

  Findings findings(const Evidence& evidence) const override {
    return evidence.has_application() && !evidence.is_bulk ? of_a_driver_ : of_any_program_;
  }

 private:
  bool judge_use(const Json& exchange, const Json& entry) {
    // A request that was already under way when its handle was replaced is not at fault.
    constexpr double grace_ms = 5000;
    const std::string handle = text(entry, "receipt_handle");
    const std::optional<double>* given = handle.empty() ? nullptr : handles_.find(handle);
    const double stale_ms = given != nullptr && *given ? time_of(exchange) - **given : 0;
    const char* const fault =
        handle.empty() ? "receipt_handle is empty" : "receipt_handle was replaced by an earlier change of invisibility";
    const bool is_certain = handle.empty() || stale_ms > grace_ms;
    of_a_driver_.judged();
    of_any_program_.judged(handle.empty() || given != nullptr ? 1 : 0);
    if (is_certain) {
      of_any_program_.blame(exchange, fault);
    }
    if (handle.empty() || stale_ms > 0) {
      of_a_driver_.blame(exchange, fault);
    } else if (given == nullptr) {
      of_a_driver_.blame(exchange, "receipt_handle is not one that the server gave");
    }
    if (const std::string next = text(entry, "new_receipt_handle");
        granted(exchange) && !next.empty() && next != handle) {
      std::optional<double>& replaced_ms = handles_[handle];
      replaced_ms = replaced_ms.value_or(time_of(exchange) + real(exchange, "latency_ms"));
      handles_[next];
    }
    return is_certain;
  }

  RecentMap<std::optional<double>> handles_;  // Those that the server gave, and when it replaced them.
  Findings of_a_driver_;
  Findings of_any_program_;
};

}  // namespace

std::unique_ptr<TrafficCheck> watch_for_missing_lite_topics() {
  return std::make_unique<MissingLiteTopics>();
}

std::unique_ptr<TrafficCheck> watch_for_stale_handles() {
  return std::make_unique<StaleHandles>();
}

}  // namespace rmqconform
