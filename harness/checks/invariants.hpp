#pragma once

#include <memory>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "harness/checks/evidence.hpp"

namespace rmqconform {

// A check that holds for every client, in every scenario, program and capture. invariants.cpp has their table.
struct Invariant {
  enum class Needs : uint8_t {
    wire,
    application,          // A driver must say what the application did and saw.
    each_message,         // It must do so for each message, which it does not in a bulk run.
    application_to_fail,  // On the wire alone the application could be the cause, so a finding is a warning.
  };

  std::string_view name;
  Harm harm;
  std::string_view expected;
  Needs needs;
  // Each has one of these two.
  void (*find)(const Evidence&, Findings&) = nullptr;
  std::unique_ptr<TrafficCheck> (*watch)() = nullptr;

  // A stored scenario may have a check of its own with the name of a newer invariant. It then replaces the invariant.
  bool reserves_name() const;
  // `unsupported` if the evidence that it needs is absent, or holds no case for it.
  CheckResult judge(const Evidence& evidence) const;
};

std::span<const Invariant> invariants();
// Null if there is none of that name.
const Invariant* find_invariant(std::string_view name);
constexpr std::string_view crash_check = "no-crash";

// In result_invariants.cpp.
void find_false_success(const Evidence& evidence, Findings& findings);
void find_wrong_errors(const Evidence& evidence, Findings& findings);
void find_repeated_answers(const Evidence& evidence, Findings& findings);
// In send_invariants.cpp.
void find_wrong_receipts(const Evidence& evidence, Findings& findings);
void find_changed_sends(const Evidence& evidence, Findings& findings);
void find_changed_ids(const Evidence& evidence, Findings& findings);
// In delivery_invariants.cpp.
void find_changed_deliveries(const Evidence& evidence, Findings& findings);
void find_lost_messages(const Evidence& evidence, Findings& findings);
void find_disorder(const Evidence& evidence, Findings& findings);
// In close_invariants.cpp.
void find_life_after_close(const Evidence& evidence, Findings& findings);
void find_open_connections(const Evidence& evidence, Findings& findings);
void find_wrong_traces(const Evidence& evidence, Findings& findings);
// In process_invariants.cpp.
void find_leaks(const Evidence& evidence, Findings& findings);
void find_spinning(const Evidence& evidence, Findings& findings);
void find_bad_exits(const Evidence& evidence, Findings& findings);
void find_unprocessed_messages(const Evidence& evidence, Findings& findings);
// In handle_invariants.cpp.
std::unique_ptr<TrafficCheck> watch_for_missing_lite_topics();
std::unique_ptr<TrafficCheck> watch_for_stale_handles();
// In traffic_invariants.cpp.
std::unique_ptr<TrafficCheck> watch_for_hot_loops();
std::unique_ptr<TrafficCheck> watch_for_malformed_requests();
std::unique_ptr<TrafficCheck> watch_for_repeated_ids();
std::unique_ptr<TrafficCheck> watch_for_offsets_moved_back();

// The rest is shared by those files.

// The messages that a server delivered in this exchange, or may have.
const JsonArray& delivered_by(const Json& exchange);
std::set<std::string> groups_that_seek(const Evidence& evidence);
// Exchanges of one operation, or of any, that began while the call of `result` ran.
std::vector<const Json*> exchanges_during(const Evidence& evidence, const EventRecord& result,
                                          std::string_view operation = {});
// Where a request has a send call's first message. A client may put single messages into one batch by itself.
std::vector<size_t> places_in(const Json& request, const EventRecord& result);
// The wire's attempts at a send call's first message.
std::vector<const Json*> attempts_of(const Evidence& evidence, const EventRecord& result);
bool answered_before(const Json& exchange, const EventRecord& result);
// The first field in which a message as the application knows it differs from the wire's; empty if none does. Fields
// that `application` lacks are compared only if they are in `always`, since not every client exposes every field.
std::string message_difference(const Json& application, const Json& wire, std::span<const std::string_view> always);

}  // namespace rmqconform
