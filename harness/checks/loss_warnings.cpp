#include "harness/checks/loss_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "base/text.hpp"
#include "fakes/journal/dead_letter.hpp"
#include "harness/checks/invariants.hpp"

namespace rmqconform {
namespace {

void find_unconfirmed_sends(const Evidence& evidence, Findings& findings) {
  findings.judged(evidence.left_out.sends);
  for (const Json& exchange : evidence.exchanges) {
    const bool end_is_unknown =
        is(exchange, "outcome", "open") || is(exchange, "outcome", "oneway") || lacks_status(exchange);
    if (!is(exchange, "op", "send") || end_is_unknown) {
      continue;
    }
    findings.judged();
    if (!wholly_granted(exchange)) {
      findings.blame(exchange, has(exchange, "status") ? "a send was not SEND_OK" : "a send got no status");
    }
  }
}

void find_dead_letters(const Evidence& evidence, Findings& findings) {
  const auto place = [](const Json& exchange, const Json& message) {
    return fmt::format("{} {}", text(exchange, "broker"), integer(message, "log_offset", -1));
  };
  std::map<std::string, int64_t> attempts;
  findings.judged(evidence.left_out.deliveries);
  for (const Json& exchange : evidence.exchanges) {
    const bool on_dead_letter_topic = text(exchange, "topic").starts_with("%DLQ%");
    bool is_dead = is(exchange, "op", "dead_letter") || (is(exchange, "op", "send") && on_dead_letter_topic);
    if (is(exchange, "op", "send_back")) {
      const auto attempt = attempts.find(place(exchange, exchange));
      is_dead = is_dead_letter(exchange, attempt == attempts.end() ? 1 : attempt->second);
    } else if (is(exchange, "op", "receive") && has(exchange, "messages")) {
      is_dead = on_dead_letter_topic;
      for (const Json& message : items(exchange, "messages")) {
        attempts[place(exchange, message)] = integer(message, "attempt", 1);
      }
    } else if (!is_dead) {
      continue;
    }
    findings.judged();
    if (is_dead && granted(exchange)) {
      findings.blame(exchange, "a message is in a dead-letter topic, from which nothing delivers it again");
    }
  }
}

struct Membership {
  double from_ms = 0;
  double until_ms = 0;
  std::string subscriptions;
  const Json* latest = nullptr;
};

std::string subscriptions_in_words(const Json& consumer) {
  std::set<std::string> words;
  for (const Json& subscription : items(consumer, "subscriptions")) {
    if (!text(subscription, "topic").starts_with("%RETRY%")) {
      const std::string expression = text(subscription, "expression");
      words.insert(fmt::format("{} ({})", text(subscription, "topic"), expression.empty() ? "*" : expression));
    }
  }
  return join({words.begin(), words.end()}, ", ");
}

// By group and client. Only a client's last word counts, as it may add its subscriptions one at a time.
std::map<std::string, std::map<std::string, Membership>> memberships_in(const Evidence& evidence) {
  constexpr double broker_remembers_ms = 120'000;
  std::map<std::string, std::map<std::string, Membership>> groups;
  for (const Json& exchange : evidence.exchanges) {
    const double now_ms = real(exchange, "time_ms");
    const std::string client = text(exchange, "client_id");
    const auto note = [&](const Json& consumer) {
      if (has(consumer, "subscriptions") && !client.empty()) {
        Membership& known = groups[text(consumer, "group")].emplace(client, Membership{now_ms}).first->second;
        known = {known.from_ms, now_ms + broker_remembers_ms, subscriptions_in_words(consumer), &exchange};
      }
    };
    note(exchange);
    std::ranges::for_each(items(exchange, "consumers"), note);
    if (auto& group = groups[text(exchange, "group")]; is(exchange, "op", "unregister") && group.contains(client)) {
      group[client].until_ms = now_ms;
    }
  }
  return groups;
}

void find_differing_subscriptions(const Evidence& evidence, Findings& findings) {
  for (const auto& [group, by_client] : memberships_in(evidence)) {
    std::multimap<double, const Membership*> by_arrival;
    for (const auto& entry : by_client) {
      by_arrival.emplace(entry.second.from_ms, &entry.second);
    }
    const Membership* stays_longest = nullptr;
    for (const auto& [from_ms, arriving] : by_arrival) {
      if (stays_longest != nullptr && from_ms < stays_longest->until_ms) {
        findings.judged();
        if (arriving->subscriptions != stays_longest->subscriptions) {
          findings.blame(*arriving->latest, fmt::format("in group {}, one member subscribes to {} and another to {}",
                                                        group, stays_longest->subscriptions, arriving->subscriptions));
        }
      }
      if (stays_longest == nullptr || arriving->until_ms > stays_longest->until_ms) {
        stays_longest = arriving;
      }
    }
  }
}

void find_repeated_client_ids(const Evidence& evidence, Findings& findings) {
  // A client that reconnects never goes back to its old connection. A gRPC client may have several, from one host.
  std::map<std::string, std::vector<std::string>> origins_by_id;
  std::map<std::string, std::set<std::string>> origins_by_server;
  for (const Json& exchange : evidence.exchanges) {
    if (has(exchange, "members")) {
      findings.judged();
      std::set<std::string_view> ids;
      for (const Json& id : items(exchange, "members")) {
        if (!ids.insert(as_text(id)).second) {
          findings.blame(exchange, fmt::format("group {} has two members with the id {}, which take the same queues",
                                               text(exchange, "group"), as_text(id)));
        }
      }
    }
    if (!is(exchange, "op", "heartbeat") || !has(exchange, "client_id")) {
      continue;
    }
    const std::string address = text(exchange, "client_address");
    const std::string server = text(exchange, "server_address");
    const std::string origin = is(exchange, "protocol", "grpc") ? address.substr(0, address.rfind(':'))
                                                                : std::to_string(integer(exchange, "connection"));
    origins_by_server[server].insert(origin);
    findings.judged(origins_by_server[server].size() > 1 ? 1 : 0);
    auto& origins = origins_by_id[server + " " + text(exchange, "client_id")];
    if (const auto earlier = std::ranges::find(origins, origin); earlier == origins.end()) {
      origins.push_back(origin);
    } else if (earlier + 1 != origins.end()) {
      findings.blame(exchange, fmt::format("two clients take turns under the id {}", text(exchange, "client_id")));
    }
  }
}

void find_skipped_backlogs(const Evidence& evidence, Findings& findings) {
  std::set<std::string> without_offset;
  for (const Json& exchange : evidence.exchanges) {
    if (is(exchange, "op", "query_offset") && is(exchange, "status", "QUERY_NOT_FOUND")) {
      without_offset.insert(queue_key(exchange));
    } else if (is(exchange, "op", "receive") && has(exchange, "offset") &&
               without_offset.erase(queue_key(exchange)) > 0) {
      findings.judged();
      if (integer(exchange, "offset") > 0) {
        findings.blame(exchange, fmt::format("group {} had no stored offset and began at {}, so it never gets what "
                                             "the queue held before that",
                                             text(exchange, "group"), integer(exchange, "offset")));
      }
    }
  }
}

}  // namespace

std::vector<CheckResult> judge_causes_of_loss(const Evidence& evidence) {
  const auto judge = [&](const char* name, const char* expected, void (*find)(const Evidence&, Findings&)) {
    Findings findings;
    find(evidence, findings);
    return findings.result(name, expected, Verdict::warn);
  };
  return {judge("sends-ok", "every send is answered SEND_OK", find_unconfirmed_sends),
          judge("no-dead-letters", "no message goes to a dead-letter topic", find_dead_letters),
          judge("same-subscriptions", "the members of a group subscribe alike", find_differing_subscriptions),
          judge("unique-client-ids", "no two clients have one id", find_repeated_client_ids),
          judge("no-skipped-backlog", "a new group starts at the beginning of its queues", find_skipped_backlogs)};
}

}  // namespace rmqconform
