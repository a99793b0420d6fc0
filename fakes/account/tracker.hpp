#pragma once

#include <memory>

#include "fakes/account/group_outcomes.hpp"
#include "fakes/account/service_tally.hpp"

namespace rmqconform::account {

// The inside of a MessageAccount. It hands each exchange to the part that it concerns.
class Tracker {
 public:
  explicit Tracker(Options options);

  void add(const ExchangeView& exchange);
  void add_command(std::string_view name, const Json& arguments, const Json& result);
  void note_gaps() { has_gaps_ = true; }

  Report report() const;
  bool has_gaps() const { return has_gaps_; }
  const ClusterState& state() const { return *state_; }

 private:
  void add_send(const ExchangeView& send);
  void add_receive(const ExchangeView& receive);
  void add_delivery(Subscription& subscription, const ExchangeView& receive, const MessageView& message);
  void add_heartbeat(const ExchangeView& heartbeat);
  void add_lite_sync(const ExchangeView& sync);
  void set_offset(const Json& arguments);
  void conclude(FindingList& findings, Report& report) const;

  Options options_;
  bool has_gaps_ = false;
  double now_ms_ = 0;
  double last_goodbye_ms_ = 0;
  FindingList findings_;
  Totals before_reset_;
  ServiceTally service_;
  std::unique_ptr<ClusterState> state_;
};

}  // namespace rmqconform::account
