#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "harness/checks/findings.hpp"

namespace rmqconform {

// A check that holds for every client, in every scenario, program and capture.
struct Invariant {
  enum class Needs : uint8_t {
    wire,
    application,
    application_to_fail,  // On the wire alone the application could be the cause, so a finding is a warning.
  };

  std::string_view name;
  std::string_view expected;
  Needs needs;
  void (*find)(const Evidence&, Findings&);

  // `unsupported` if the evidence that it needs is absent, or holds no case for it.
  CheckResult judge(const Evidence& evidence) const;
};

std::span<const Invariant> invariants();

// In send_invariants.cpp.
void find_false_success(const Evidence& evidence, Findings& findings);
void find_wrong_receipts(const Evidence& evidence, Findings& findings);
void find_changed_sends(const Evidence& evidence, Findings& findings);
void find_changed_ids(const Evidence& evidence, Findings& findings);
void find_repeated_answers(const Evidence& evidence, Findings& findings);
// In delivery_invariants.cpp.
void find_changed_deliveries(const Evidence& evidence, Findings& findings);
void find_missing_lite_topics(const Evidence& evidence, Findings& findings);
void find_stale_handles(const Evidence& evidence, Findings& findings);
// In progress_invariants.cpp.
void find_lost_messages(const Evidence& evidence, Findings& findings);
void find_offsets_moved_back(const Evidence& evidence, Findings& findings);
// In traffic_invariants.cpp.
void find_hot_loops(const Evidence& evidence, Findings& findings);
void find_malformed_requests(const Evidence& evidence, Findings& findings);

// The first field in which a message as the application knows it differs from the wire's; empty if none does. Fields
// that `application` lacks are compared only if they are in `always`, since not every client exposes every field.
std::string message_difference(const Json& application, const Json& wire, std::span<const std::string_view> always);
// A remoting namespace is a prefix of the name on the wire.
bool same_resource(std::string_view application, std::string_view wire);

}  // namespace rmqconform
