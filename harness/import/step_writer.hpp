#pragma once

#include "harness/import/fault_rules.hpp"

namespace rmqconform::import {

// The steps that make any client do what the captured ones did, and the checks that they happened.
class StepWriter {
 public:
  StepWriter(const ReplayPlan& plan, const FaultRules& faults);

  JsonArray steps;
  JsonArray checks;
  std::map<std::string, size_t> left_out;

 private:
  using Ids = std::vector<std::string>;

  struct ClientState {
    bool is_started = false;
    bool may_be_down = false;  // It started while a topic of its had no route.
    bool is_recovering = false;
    bool has_uncommitted = false;
    bool has_closed = false;
    std::string held_body;  // Its listener does not return from this message until told to.
    Ids gets;               // Every message that the capture shows it receiving.
    Ids awaited;
    Ids acked;
    Ids came_again;
    std::map<std::string, int64_t> failures;  // How often its listener failed each message.
    std::map<std::string, int> repeats;       // Of each lite topic's changes and each message's renewals.
    std::map<std::string, bool> lite_topics;  // Whether it is subscribed to each that it has named.
  };
  struct Route {
    bool exists;
    std::string type;
    int changes = 0;
    bool was_missed = false;
    captures::RoutedBrokers brokers;
  };

  void learn_states();
  void replay(const Json& exchange);
  void finish();
  void add(JsonObject step);
  void call(const ReplayClient& client, JsonObject step);
  void start(const ReplayClient& client);
  JsonObject start_step(const ReplayClient& client) const;
  bool has_routes(const ReplayClient& client) const;

  void replay_route(const Json& exchange);
  void replay_send(const Json& exchange);
  JsonObject shortened(const std::string& id, const std::string& usual_topic) const;

  // In step_writer_consumers.cpp.
  void inject(const Ids& ids);
  void replay_lite_sync(const ReplayClient& client, const Json& exchange);
  void subscribe_lite(const ReplayClient& client, const std::string& lite_topic, bool subscribed);
  void replay_delivery(const ReplayClient& client, const Json& exchange);
  void await(const ReplayClient& client, JsonObject pattern, size_t count);
  void replay_ack_or_commit(const ReplayClient& client, const Json& exchange);
  void finish_consumer(const ReplayClient& client);

  // In step_writer_findings.cpp.
  void send_fillers(const std::string& topic, int64_t count, const char* modifier);
  int64_t round_of(const std::string& topic) const;
  void replay_findings_before(double time_ms);
  void replay_outage(const FindingReplay& replay);
  void replay_rebalance_storm(const FindingReplay& replay);
  void replay_stuck_queue(const FindingReplay& replay);
  void replay_route_layout(const std::string& topic, Route& route, const Json& exchange);

  // Long enough for a client's 30 s route refresh and the rebalance after it.
  static constexpr int64_t long_wait_ms = 55'000;

  const ReplayPlan& plan_;
  const FaultRules& faults_;
  std::map<std::string, ClientState> states_;
  std::map<std::string, Route> routes_;
  std::set<std::string> stored_;
  std::map<std::string, std::string> resolutions_;
  std::string check_back_;
  size_t granted_sends_ = 0;
  std::map<std::string, int64_t> sends_made_;  // By topic, if no client retries.
  size_t next_replay_ = 0;
  int route_changes_ = 0;
  bool may_strand_messages_ = false;  // A queue has left a route, so a message in it may never arrive.
  Ids last_acks_;                     // Those of the last step, if it is an ack.
};

}  // namespace rmqconform::import
