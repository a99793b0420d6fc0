#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fakes/account/message_account.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/journal/journal.hpp"
#include "harness/checks/process_measures.hpp"
#include "harness/checks/records.hpp"
#include "harness/checks/traffic_checks.hpp"
#include "reports/report.hpp"

namespace rmqconform {

struct StepOutcome {
  std::string name;
  bool passed = true;
  std::string expected;
  std::string saw;
  int64_t blamed_seq = 0;
};

// How a `start` step set its client up.
struct StartedClient {
  std::string name;
  int64_t start_seq = 0;
  std::string process;
  bool is_ordered = false;  // Its listener was promised the messages in order.
  bool is_traced = false;
  int64_t killed_seq = 0;
};

// Why a run ended before its last step, where no step failed.
struct EarlyEnd {
  enum class Cause : uint8_t {
    unsupported,   // The client or the server lacks something that a step needs.
    our_fault,     // The driver or the harness failed, or the run was interrupted.
    crash,         // The scenario's own process died or froze.
    shared_crash,  // A process died that other scenarios use too, which says nothing about this one.
  };
  Cause cause = Cause::our_fault;
  std::string reason;
};

// A time in which the driver's process got no processor, on the clock of the records.
struct Stall {
  double from_ms = 0;
  double to_ms = 0;
};

// All that a verdict is made from.
struct Evidence : Records {
  enum class Origin : uint8_t { scenario, program, capture };

  Origin origin = Origin::capture;
  bool whole = true;      // It holds every connection from its start.
  uint64_t lost = 0;      // Entries that the journal had forgotten, if one of them was unread.
  uint64_t not_kept = 0;  // Exchanges that came after `exchanges` was full.
  uint64_t last_seq = 0;
  double ended_ms = 0;
  // These have seen every exchange, also those that `exchanges` does not keep.
  TrafficChecks traffic;
  std::optional<MessageAccount> account;          // If it is there, it is given each exchange too.
  std::optional<account::Report> account_report;  // finish() takes it from `account`, if there is one.
  Json rules = JsonArray();                       // As the command "faults" lists them.

  // Of a scenario.
  std::vector<std::string> capabilities;
  std::vector<StepOutcome> steps;
  bool finished_steps = true;
  std::optional<EarlyEnd> early_end;
  std::vector<StartedClient> clients;
  bool is_bulk = false;  // The driver reported totals only, and routine exchanges are not kept.
  ProcessMeasures measures;
  std::vector<Stall> stalls;
  std::vector<std::pair<double, double>> quiet_periods;  // Of the `quiet_ms` steps.
  std::vector<std::pair<int64_t, int64_t>> clock_jumps;  // After which `seq`, and by how many milliseconds.

  // Of a program.
  std::optional<int> exit_status;
  std::string doubt;  // Any other reason why it cannot pass.

  bool has_application() const { return origin == Origin::scenario; }
  // Takes in what the journal has gained since the last call. `on_finished` gets each exchange that has ended.
  void catch_up(const Journal& journal, Detail detail, const std::function<void(const Json&)>& on_finished = {});
  // Takes in the exchanges that never ended. Call it once, at the end.
  void finish(const std::function<void(const Json&)>& on_finished = {});
  // For traffic that is too large to keep. Takes exchanges in the order of their ends, and keeps those that are blamed.
  void add_finished(const Json& exchange);

  // The client that an event is about.
  const StartedClient* client_of(const EventRecord& event) const;
  // How much of the time between two moments the driver's process did not run.
  double stalled_ms(double from_ms, double to_ms) const;
  // How long it did run between an event and a later moment. A jump of the clock does not count.
  double running_ms(const EventRecord& from, int64_t to_seq, double to_ms) const;

 private:
  bool take_in(const Json& exchange, const std::function<void(const Json&)>& on_finished);
  void note_batch_members(const Json& exchange);
  void restore_own_id(Json& event) const;

  std::map<std::string, std::string> own_ids_;  // Of delivered messages that have a `batch_id`.
};

}  // namespace rmqconform
