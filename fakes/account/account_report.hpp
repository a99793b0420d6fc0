#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

// What the message account says. docs/reference/messages.md has the rules.
// A `text` names only topics, groups and numbers. Ids and the names of servers are in fields of their own, so that a
// report can redact them.
namespace rmqconform::account {

// attempted = stored + never_stored + unconfirmed. The last three count a message once for each group.
struct Totals {
  int64_t attempted = 0;
  int64_t stored = 0;
  int64_t never_stored = 0;
  int64_t unconfirmed = 0;  // The traffic does not show how the send ended.
  int64_t stored_twice = 0;
  int64_t skipped = 0;
  int64_t dead_lettered = 0;
  int64_t waiting = 0;
};

struct Example {
  std::string_view kind;  // The name of a total, such as "never_stored".
  std::string text;
  std::string message_id;  // Empty if the traffic does not show it.
  std::string topic;
  std::string group;
};

struct Finding {
  std::string_view check;  // The name of one of Report::checks.
  std::string_view cause;  // Such as "commit-beyond-pulls" or "seek".
  std::string_view total;  // The total that `count` is part of. Empty if there is none.
  bool proven = false;     // A proven finding fails its check. Any other warns.
  bool forced = false;     // Of duplicates: a fault, or a lost, late or not-OK reply, made the client send again.
  int64_t count = 0;       // Messages.
  std::string text;
  std::vector<uint64_t> seqs;  // The first few exchanges behind it.
  double from_ms = 0;          // Since 1970.
  double to_ms = 0;
  std::string node;
  std::string broker;
  std::string topic;
  std::string group;
  std::optional<int64_t> queue;
  std::vector<std::string> message_ids;  // The first few that are known.
};

struct CheckSummary {
  std::string_view name;
  std::string_view expected;
  std::string_view harm;  // "loss" or "duplicate".
  int64_t judged = 0;     // With none and no finding, the check is `unsupported`.
};

struct QueueProgress {
  std::string group;
  std::string topic;
  std::string broker;
  int64_t queue = 0;
  // For a POP consumer, the lowest offset that awaits its ack, or else the next to be delivered.
  std::optional<int64_t> committed;
  int64_t end = 0;  // One past the highest offset that the traffic shows.
  int64_t lag = 0;
};

// Whether the cluster did anything for the clients.
struct Service {
  int64_t granted = 0;  // Sends, polls, acks and administrative requests. Routes and heartbeats do not count.
  int64_t refused = 0;  // Requests of any kind.
  // The operation and status of a refusal that tells most, such as "send" and "NO_PERMISSION".
  std::string refused_op;
  std::string refused_status;

  // Why nothing can be judged, for exit status 2. Empty if something useful was granted.
  std::string problem() const;
};

struct Report {
  Totals totals;
  std::vector<Example> examples;     // At most five of a kind.
  std::vector<Finding> findings;     // The proven ones first.
  std::vector<CheckSummary> checks;  // Each that a finding can name.
  std::vector<QueueProgress> queues;
  Service service;
};

// The totals with `examples`, and `findings` and `queues`.
Json to_json(const Report& report);

}  // namespace rmqconform::account
