#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/checks/invariants.hpp"

namespace rmqconform {
namespace {

// Groups whose position someone moved on purpose, or that the server told to move.
std::set<std::string> repositioned_groups(const Evidence& evidence) {
  std::set<std::string> groups;
  for (const Json& event : evidence.events) {
    if (is(event, "call", "seek")) {
      groups.insert(text(event, "group"));
    }
  }
  for (const Json& exchange : evidence.exchanges) {
    if (is(exchange, "op", "reset_offset") || is(exchange, "op", "request_offset_reset") ||
        is(exchange, "status", "PULL_OFFSET_MOVED")) {
      groups.insert(text(exchange, "group"));
    }
  }
  return groups;
}

// Knows from which point on a group may let go of each message.
class Settlements {
 public:
  explicit Settlements(const Evidence& evidence) {
    for (const Json& event : evidence.events) {
      if (is(event, "event", "processed") && is(event, "answer", "ok")) {
        settle("id " + text(event, "message_id"), text(event, "group"), seq_of(event));
      } else if (is(event, "event", "delivered") && !text(event, "kind").ends_with("push")) {
        // Such a client may commit while the driver is still telling us of the poll.
        settle("id " + text(event, "message_id"), text(event, "group"), 0);
      }
    }
    for (const Json& exchange : evidence.exchanges) {
      if (!has(exchange, "status") || !is(exchange, "outcome", "answered")) {
        continue;
      }
      if (granted(exchange) && is(exchange, "op", "send_back")) {
        settle(fmt::format("at {} {}", text(exchange, "broker"), integer(exchange, "log_offset")),
               text(exchange, "group"), seq_of(exchange));
      } else if (granted(exchange) && is(exchange, "op", "dead_letter")) {
        settle("id " + text(exchange, "message_id"), text(exchange, "group"), seq_of(exchange));
      } else if (is(exchange, "op", "send") && text(exchange, "topic").starts_with('%')) {
        settle_resend(exchange);
      }
    }
  }

  bool settled(const Json& message, const Json& request) const {
    const auto keys = {"id " + text(message, "message_id"), "body " + text(message, "body_hash"),
                       fmt::format("at {} {}", text(request, "broker"), integer(message, "log_offset", -1))};
    return std::ranges::any_of(keys, [&](const std::string& key) {
      const auto [first, end] = settlements_.equal_range(key);
      return std::any_of(first, end, [&](const auto& entry) {
        return entry.second.seq < seq_of(request) && same_resource(entry.second.group, text(request, "group"));
      });
    });
  }

 private:
  struct Settlement {
    std::string group;
    int64_t seq;
  };

  void settle(std::string key, std::string group, int64_t seq) {
    settlements_.emplace(std::move(key), Settlement{std::move(group), seq});
  }

  // The client's own send to its retry or dead-letter topic.
  void settle_resend(const Json& exchange) {
    const std::string topic = text(exchange, "topic");
    if (means_stored(exchange)) {
      for (const Json& message : items(exchange, "messages")) {
        settle("body " + text(message, "body_hash"), topic.substr(topic.find('%', 1) + 1), seq_of(exchange));
      }
    }
  }

  std::multimap<std::string, Settlement> settlements_;
};

}  // namespace

void find_lost_messages(const Evidence& evidence, Findings& findings) {
  const Settlements settlements(evidence);
  const std::set<std::string> repositioned = repositioned_groups(evidence);
  std::map<std::string, std::map<int64_t, const Json*>> pulled;
  std::map<std::string, const Json*> popped;
  const auto judge = [&](const Json& message, const Json& request, std::string_view how) {
    findings.judged();
    if (!settlements.settled(message, request)) {
      findings.blame(request,
                     fmt::format("{} {}, which was neither processed nor sent back", how, message_label(message)));
    }
  };

  for (const Json& exchange : evidence.exchanges) {
    if (has(exchange, "commit_offset") && !repositioned.contains(text(exchange, "group"))) {
      auto& waiting = pulled[queue_key(exchange)];
      const int64_t offset = integer(exchange, "commit_offset");
      for (; !waiting.empty() && waiting.begin()->first < offset; waiting.erase(waiting.begin())) {
        judge(*waiting.begin()->second, exchange, fmt::format("the commit of offset {} passes", offset));
      }
    }
    if (is(exchange, "op", "query_offset") && granted(exchange)) {
      // Another member has moved the group on, and a client that repeats that offset loses nothing.
      auto& waiting = pulled[queue_key(exchange)];
      waiting.erase(waiting.begin(), waiting.lower_bound(integer(exchange, "offset")));
    } else if (is(exchange, "op", "receive")) {
      for (const Json& message : items(exchange, "messages")) {
        (has(message, "receipt_handle") ? popped[text(message, "receipt_handle")]
                                        : pulled[queue_key(exchange)][integer(message, "queue_offset")]) = &message;
      }
    } else if (has(exchange, "new_receipt_handle")) {
      if (const auto message = popped.find(text(exchange, "receipt_handle")); message != popped.end()) {
        popped.emplace(text(exchange, "new_receipt_handle"), message->second);
      }
    } else if (is(exchange, "op", "ack")) {
      for (const Json& entry : items(exchange, "entries")) {
        if (const auto message = popped.find(text(entry, "receipt_handle")); message != popped.end()) {
          judge(*message->second, exchange, "the client acked");
        }
      }
    }
  }
}

void find_offsets_moved_back(const Evidence& evidence, Findings& findings) {
  // A client's threads race their commits by a little, so one is only held against what was known well before it.
  constexpr double race_ms = 5000;
  struct Known {
    std::multimap<double, int64_t> from_ms;
    int64_t floor = 0;
  };
  const std::set<std::string> repositioned = repositioned_groups(evidence);
  std::map<std::string, Known> queues;
  for (const Json& exchange : evidence.exchanges) {
    if (is(exchange, "op", "receive") && integer(exchange, "offset") < 0) {
      findings.blame(exchange, fmt::format("the pull starts at offset {}", integer(exchange, "offset")));
    }
    const bool is_answer = is(exchange, "op", "query_offset") && granted(exchange);
    if ((!is_answer && !has(exchange, "commit_offset")) || repositioned.contains(text(exchange, "group"))) {
      continue;
    }
    // By connection, because two members of a group may fairly disagree during a rebalance.
    Known& known = queues[fmt::format("{} {}", integer(exchange, "connection"), queue_key(exchange))];
    const double now_ms = real(exchange, "time_ms");
    if (is_answer) {
      known = {.floor = integer(exchange, "offset")};
      continue;
    }
    for (; !known.from_ms.empty() && known.from_ms.begin()->first < now_ms;
         known.from_ms.erase(known.from_ms.begin())) {
      known.floor = std::max(known.floor, known.from_ms.begin()->second);
    }
    const int64_t offset = integer(exchange, "commit_offset");
    findings.judged();
    // Go commits -1 for a queue that it has read nothing from.
    if (offset < known.floor && known.floor > 0) {
      findings.blame(exchange, fmt::format("the commit of offset {} goes back from {}", offset, known.floor));
    }
    known.from_ms.emplace(now_ms + race_ms, offset);
  }
}

}  // namespace rmqconform
