#include "harness/checks/loss_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace rmqconform {
namespace {

constexpr size_t most_clients_followed = 20'000;
constexpr size_t most_origins_of_an_id = 16;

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

// Enough of an exchange to quote it, in memory of its own.
Json outline_of(const Json& exchange) {
  JsonObject outline;
  for (const auto& field : exchange.as_object()) {
    if (field.value().is_primitive()) {
      outline[field.key()] = field.value();
    }
  }
  return outline;
}

}  // namespace

void LossWarnings::add(const Json& exchange) {
  const std::string_view op = as_text(member(exchange, "op"));
  if (op == "send") {
    if (is(exchange, "outcome", "open") || is(exchange, "outcome", "oneway") || lacks_status(exchange)) {
      return;
    }
    sends_.judged();
    if (!wholly_granted(exchange)) {
      sends_.blame(redact_ ? redact_(outline_of(exchange)) : exchange,
                   has(exchange, "status") ? "a send was not SEND_OK" : "a send got no status");
    }
  } else if (op == "heartbeat" || op == "settings" || op == "unregister" || op == "members") {
    const Json record = redact_ ? redact_(exchange) : exchange;
    add_subscriptions(record);
    add_client_ids(record);
  }
}

// Only a client's latest heartbeat counts, as it may add its subscriptions one at a time.
void LossWarnings::add_subscriptions(const Json& exchange) {
  constexpr double broker_remembers_ms = 120'000;
  const double now_ms = real(exchange, "time_ms");
  const std::string client = text(exchange, "client_id");
  const auto known = [&](const Json& consumer) -> Membership* {
    const auto group = memberships_.find(text(consumer, "group"));
    return group != memberships_.end() && group->second.contains(client) ? &group->second.at(client) : nullptr;
  };
  const auto note = [&](const Json& consumer) {
    if (!has(consumer, "subscriptions") || client.empty()) {
      return;
    }
    Membership* membership = known(consumer);
    if (membership == nullptr && membership_count_++ < most_clients_followed) {
      membership = &(memberships_[text(consumer, "group")][client] = {now_ms});
    }
    if (membership != nullptr) {
      *membership = {membership->from_ms, now_ms + broker_remembers_ms, subscriptions_in_words(consumer),
                     outline_of(exchange)};
    }
  };
  note(exchange);
  std::ranges::for_each(items(exchange, "consumers"), note);
  if (Membership* leaving = is(exchange, "op", "unregister") ? known(exchange) : nullptr) {
    leaving->until_ms = now_ms;
  }
}

Findings LossWarnings::find_differing_subscriptions() const {
  Findings findings;
  for (const auto& [group, by_client] : memberships_) {
    std::multimap<double, const Membership*> by_arrival;
    for (const auto& entry : by_client) {
      by_arrival.emplace(entry.second.from_ms, &entry.second);
    }
    const Membership* stays_longest = nullptr;
    for (const auto& [from_ms, arriving] : by_arrival) {
      if (stays_longest != nullptr && from_ms < stays_longest->until_ms) {
        findings.judged();
        if (arriving->subscriptions != stays_longest->subscriptions) {
          findings.blame(arriving->latest, fmt::format("in group {}, one member subscribes to {} and another to {}",
                                                       group, stays_longest->subscriptions, arriving->subscriptions));
        }
      }
      if (stays_longest == nullptr || arriving->until_ms > stays_longest->until_ms) {
        stays_longest = arriving;
      }
    }
  }
  return findings;
}

void LossWarnings::add_client_ids(const Json& exchange) {
  if (has(exchange, "members")) {
    client_ids_.judged();
    std::set<std::string_view> ids;
    for (const Json& id : items(exchange, "members")) {
      if (!ids.insert(as_text(id)).second) {
        client_ids_.blame(exchange, fmt::format("group {} has two members with the id {}, which take the same queues",
                                                text(exchange, "group"), as_text(id)));
      }
    }
  }
  // Only consumers divide queues by their ids. A trace producer has its application's id, on a connection of its own.
  const bool is_grpc = is(exchange, "protocol", "grpc");
  if (!is(exchange, "op", "heartbeat") || !has(exchange, "client_id") || !(is_grpc || has(exchange, "consumers")) ||
      origins_by_id_.size() == most_clients_followed) {
    return;
  }
  // A client that reconnects never goes back to its old connection. A gRPC client may have several, from one host.
  const std::string address = text(exchange, "client_address");
  const std::string server = text(exchange, "server_address");
  const std::string origin =
      is_grpc ? address.substr(0, address.rfind(':')) : std::to_string(integer(exchange, "connection"));
  if (std::string& first = first_origins_.try_emplace(server, origin).first->second; first != origin) {
    first.clear();
    client_ids_.judged();
  }
  auto& origins = origins_by_id_[server + " " + text(exchange, "client_id")];
  if (const auto earlier = std::ranges::find(origins, origin); earlier == origins.end()) {
    origins.erase(origins.begin(), origins.begin() + (origins.size() == most_origins_of_an_id ? 1 : 0));
    origins.push_back(origin);
  } else if (earlier + 1 != origins.end()) {
    client_ids_.blame(exchange, fmt::format("two clients use the same id {}", text(exchange, "client_id")));
  }
}

std::vector<CheckResult> LossWarnings::results() const {
  return {sends_.result("sends-ok", "every send is answered SEND_OK", Verdict::warn),
          find_differing_subscriptions().result("same-subscriptions",
                                                "the members of a group have the same subscriptions", Verdict::warn),
          client_ids_.result("unique-client-ids", "no two clients have one id", Verdict::warn)};
}

}  // namespace rmqconform
