#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "captures/findings/route_changes.hpp"
#include "harness/checks/evidence.hpp"
#include "harness/import/import_input.hpp"

// What happened in a capture, cut down to what a scenario can replay.
namespace rmqconform::import {

struct ImportOptions {
  std::vector<std::string> topics;           // Globs; none means all.
  size_t messages = 8;                       // Of each topic, how many to keep of those that had the same outcome.
  std::string source;                        // The capture's name.
  std::optional<captures::Finding> finding;  // The only one to bring back.
  std::string group;                         // The only consumer group; empty means all.
};

// A producer, or the one member of a consumer group that stands for all.
struct ReplayClient {
  std::string name;
  std::string kind;
  std::string group;
  std::string protocol;
  std::vector<std::string> topics;
  std::map<std::string, std::string> tag_filters;  // By topic.
  JsonObject options;
};

struct Topic {
  int64_t queues = 0;  // Like `brokers`, from its first route; 0 if there is none.
  std::string type;    // As a cluster's description has it; the last one known.
  std::set<std::string> brokers;
  bool starts_routed = true;
  bool is_ever_routed = false;
};

// Only its `queues` and `brokers`.
Topic topic_with(const captures::RoutedBrokers& route);

// A finding that steps of its own bring back, since no single request shows it.
struct FindingReplay {
  captures::Finding finding;     // Its `node` and `broker` are those of the scenario's cluster.
  std::string topic;             // Whose traffic meets it.
  std::string name;              // For its steps, rule and check.
  int64_t earlier_requests = 0;  // Sends to that topic on that node.
};

// Whether the exchange is one of those that a `slow` finding counts.
bool is_among_slow(const Json& exchange, const captures::Finding& slow);

// A send that takes this long gets a rule of its own.
constexpr double notable_delay_ms = 1000;

struct ReplayPlan {
  // Exchanges in the order in which they took effect. An ack has one entry, each request about a delivered message
  // has its `message_id`, and the `topic` of a message is the one that it was first sent to. A send has
  // `left_out_before`, the number of its topic's sends that were left out since the previous one.
  std::vector<Json> exchanges;
  std::map<std::string, Topic> topics;
  std::set<std::string> brokers;
  // `slow` findings of sends that were refused too. Only one rule acts on a request, so the refusal's has the delay.
  std::vector<captures::Finding> slow_refusals;
  std::vector<FindingReplay> replays;  // In the order of time.
  std::vector<ReplayClient> clients;
  std::map<std::string, size_t> client_by_key;
  std::map<std::string, Json> messages;                   // By id.
  std::map<std::string, std::vector<const Json*>> sends;  // The attempts, by the id of each message in them.
  std::map<std::string, size_t> left_out;                 // What a replay will lack, and how much of it, or 0.

  ReplayPlan(const ImportInput& input, const ImportOptions& options);
  ReplayPlan(const ReplayPlan&) = delete;
  ReplayPlan& operator=(const ReplayPlan&) = delete;

  // Null if the exchange is none of theirs.
  const ReplayClient* client_of(const Json& exchange) const;
  const ReplayClient* consumer_of(const std::string& group) const;
  // The message as a `send` step or an `inject` command takes it.
  JsonObject message_to_replay(const std::string& id) const;
  // A pattern that these messages match on replay. `prefix` is the path to them.
  JsonObject pattern_for(const std::vector<std::string>& ids, const std::string& prefix = {}) const;
};

// Whether the request settles or renews a delivered message.
bool is_about_a_delivery(const Json& exchange);
// Whether the server refused or lost the request, as opposed to answering a question with "no".
bool went_wrong(const Json& exchange);
// The type that a route gives its topic, in lower case; empty if it names none.
std::string type_in_route(const Json& route);

}  // namespace rmqconform::import
