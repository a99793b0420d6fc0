#include "harness/checks/invariants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace rmqconform {
namespace {

using Needs = Invariant::Needs;

constexpr auto all_invariants = std::to_array<Invariant>({
    {"no-false-success", "a send, ack or renewal succeeds only if the server granted it", Needs::application,
     find_false_success},
    {"receipts-agree", "every field of a send result agrees with the wire", Needs::application, find_wrong_receipts},
    {"sent-intact", "each message on the wire is one that the application sent, unchanged", Needs::application,
     find_changed_sends},
    {"resend-keeps-id", "every attempt of one send has the same message id", Needs::application, find_changed_ids},
    {"answered-once", "an asynchronous send calls back once", Needs::application, find_repeated_answers},
    {"delivered-intact", "each message that the application gets is one that the server delivered, unchanged",
     Needs::application, find_changed_deliveries},
    {"no-loss", "no ack or commit passes a message that was neither processed nor sent back", Needs::application,
     find_lost_messages},
    {"lite-topic-kept", "a request about a lite message carries its lite_topic (liteTopic)", Needs::wire,
     find_missing_lite_topics},
    {"fresh-handles", "a request about a message carries its latest receipt handle", Needs::wire, find_stale_handles},
    {"offsets-advance", "no commit moves a group back, and no pull starts below zero", Needs::application_to_fail,
     find_offsets_moved_back},
    {"no-hot-loop", "a refused request is not repeated again and again with no pause", Needs::application_to_fail,
     find_hot_loops},
    {"well-formed", "every request follows the protocol", Needs::wire, find_malformed_requests},
});

// Clients differ in whether an unset field is absent, empty or zero.
bool is_unset(const Json& value) {
  return value.is_null() || value == "" || value == 0 || value == JsonArray();
}

std::set<std::string> keys_of(const Json& message) {
  std::set<std::string> keys;
  for (const Json& key : items(message, "keys")) {
    keys.emplace(as_text(key));
  }
  keys.erase("");
  return keys;
}

}  // namespace

std::span<const Invariant> invariants() {
  return all_invariants;
}

CheckResult Invariant::judge(const Evidence& evidence) const {
  Findings findings;
  const bool can_judge = evidence.has_application || needs != Needs::application;
  if (can_judge) {
    find(evidence, findings);
  }
  const bool certain = evidence.has_application || needs == Needs::wire;
  CheckResult result =
      findings.result(std::string(name), std::string(expected), certain ? Verdict::fail : Verdict::warn);
  if (!can_judge) {
    result.saw = "the wire alone does not show what the application saw";
  }
  return result;
}

bool same_resource(std::string_view application, std::string_view wire) {
  return wire == application || wire.ends_with("%" + std::string(application));
}

std::string message_difference(const Json& application, const Json& wire, std::span<const std::string_view> always) {
  const auto differs = [&](std::string_view field) {
    return fmt::format("{} is {} for the application and {} on the wire", field, compact(member(application, field)),
                       compact(member(wire, field)));
  };
  for (const std::string_view field : {"body_size", "body_hash", "tag", "message_group", "lite_topic", "flag",
                                       "delay_level", "deliver_at_ms", "priority", "queue_offset"}) {
    const Json& ours = member(application, field);
    const Json& theirs = member(wire, field);
    const bool compared = !ours.is_null() || std::ranges::find(always, field) != always.end();
    if (compared && ours != theirs && !(is_unset(ours) && is_unset(theirs))) {
      return differs(field);
    }
  }
  if (keys_of(application) != keys_of(wire)) {
    return differs("keys");
  }
  if (!same_resource(text(application, "topic"), text(wire, "topic")) &&
      !same_resource(text(application, "topic"), text(wire, "original_topic"))) {
    return differs("topic");
  }
  return {};
}

}  // namespace rmqconform
