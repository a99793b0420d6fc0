#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/checks/evidence.hpp"

// What happened in a capture, cut down to what a scenario can replay.
namespace rmqconform::import {

struct ImportOptions {
  std::vector<std::string> topics;  // Globs; none means all.
  size_t messages = 8;              // Of each topic, how many to keep of those that fared alike.
  std::string source;               // The capture's name.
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
  int64_t queues = 0;  // 0 if no route shows it.
  std::string type;    // As a cluster's description has it; the last one known.
  std::set<std::string> brokers;
  bool starts_routed = true;
  bool is_ever_routed = false;
};

struct ReplayPlan {
  // Exchanges in the order in which they took effect. An ack has one entry, each request about a delivered message
  // has its `message_id`, and the `topic` of a message is the one that it was first sent to.
  std::vector<Json> exchanges;
  std::map<std::string, Topic> topics;
  std::vector<ReplayClient> clients;
  std::map<std::string, size_t> client_by_key;
  std::map<std::string, Json> messages;                   // By id.
  std::map<std::string, std::vector<const Json*>> sends;  // The attempts, by the id of each message in them.
  std::map<std::string, size_t> left_out;                 // What a replay will lack, and how much of it.

  ReplayPlan(const Evidence& evidence, const ImportOptions& options);
  ReplayPlan(const ReplayPlan&) = delete;
  ReplayPlan& operator=(const ReplayPlan&) = delete;

  // Null if the exchange is none of theirs.
  const ReplayClient* client_of(const Json& exchange) const;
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
