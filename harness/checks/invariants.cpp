#include "harness/checks/invariants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace rmqconform {
namespace {

using Needs = Invariant::Needs;

void find_crash(const Evidence& evidence, Findings& findings) {
  findings.judged(evidence.early_end ? 0 : 1);
  if (evidence.early_end && evidence.early_end->cause == EarlyEnd::Cause::crash) {
    findings.judged();
    findings.miss(evidence.early_end->reason);
  }
}

constexpr auto all_invariants = std::to_array<Invariant>({
    {"no-false-success", Harm::false_success, "a call succeeds only if the server granted it", Needs::each_message,
     find_false_success},
    {"errors-agree", Harm::refused, "a call fails only for a cause that the wire shows, and with that cause's code",
     Needs::each_message, find_wrong_errors},
    {"receipts-agree", Harm::false_success, "every field of a send result agrees with the wire", Needs::each_message,
     find_wrong_receipts},
    {"sent-intact", Harm::loss, "each message on the wire is one that the application sent, unchanged",
     Needs::each_message, find_changed_sends},
    {"resend-keeps-id", Harm::duplicate, "every attempt of one send has the same message id", Needs::each_message,
     find_changed_ids},
    {"unique-ids", Harm::loss, "two different messages never have the same id", Needs::application, nullptr,
     watch_for_repeated_ids},
    {"answered-once", Harm::duplicate, "an asynchronous send calls back once", Needs::application,
     find_repeated_answers},
    {"delivered-intact", Harm::loss,
     "each message that the application gets is one that the server delivered, unchanged", Needs::each_message,
     find_changed_deliveries},
    {"no-loss", Harm::loss, "no ack or commit passes a message that was neither processed nor sent back",
     Needs::each_message, find_lost_messages},
    {"in-order", Harm::disorder, "an ordered listener gets a message only when those before it are done",
     Needs::application, find_disorder},
    {"makes-progress", Harm::hang, "once the faults stop, every stored message is processed or dead-lettered",
     Needs::application, find_unprocessed_messages},
    {"traced-once", Harm::loss, "with tracing on, each send and each delivery is traced once", Needs::each_message,
     find_wrong_traces},
    {"silent-after-close", Harm::leak, "after a close or a failed start, there is no request and no callback",
     Needs::application, find_life_after_close},
    {"disconnects-after-close", Harm::leak, "after a close or a failed start, no connection stays open",
     Needs::application, find_open_connections},
    {"exits-by-itself", Harm::hang, "a process that has closed its clients ends by itself, with status 0",
     Needs::application, find_bad_exits},
    {"no-leak", Harm::leak, "threads, tasks, descriptors and the live heap level off", Needs::application, find_leaks},
    {"no-spin", Harm::leak, "a client with nothing to do uses almost no CPU", Needs::application, find_spinning},
    {crash_check, Harm::crash, "the process neither dies nor freezes", Needs::application, find_crash},
    {"lite-topic-kept", Harm::hang, "a request about a lite message carries its lite_topic (liteTopic)", Needs::wire,
     nullptr, watch_for_missing_lite_topics},
    {"fresh-handles", Harm::duplicate, "a request about a message carries its latest receipt handle", Needs::wire,
     nullptr, watch_for_stale_handles},
    {"offsets-advance", Harm::duplicate, "no commit moves a group back, and no pull starts below zero",
     Needs::application_to_fail, nullptr, watch_for_offsets_moved_back},
    {"no-hot-loop", Harm::leak, "a refused request is not repeated again and again with no pause",
     Needs::application_to_fail, nullptr, watch_for_hot_loops},
    {"well-formed", Harm::refused, "every request follows the protocol", Needs::wire, nullptr,
     watch_for_malformed_requests},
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

const Invariant* find_invariant(std::string_view name) {
  const auto* found = std::ranges::find(all_invariants, name, &Invariant::name);
  return found == all_invariants.end() ? nullptr : found;
}

bool Invariant::reserves_name() const {
  constexpr std::string_view of_first_release =
      "no-false-success receipts-agree sent-intact resend-keeps-id answered-once delivered-intact no-loss no-crash "
      "lite-topic-kept fresh-handles offsets-advance no-hot-loop well-formed";
  return std::ranges::count(split(of_first_release, ' '), name) > 0;
}

CheckResult Invariant::judge(const Evidence& evidence) const {
  const bool needs_driver = needs == Needs::application || needs == Needs::each_message;
  const bool can_judge =
      (evidence.has_application() || !needs_driver) && (needs != Needs::each_message || !evidence.is_bulk);
  Findings findings;
  if (can_judge && find != nullptr) {
    find(evidence, findings);
  } else if (can_judge) {
    findings = evidence.traffic.findings_of(name, evidence);
  }
  const bool is_certain = evidence.has_application() || needs == Needs::wire;
  CheckResult result =
      findings.result(std::string(name), std::string(expected), is_certain ? Verdict::fail : Verdict::warn);
  result.harm = harm;
  if (!can_judge) {
    result.saw = "the wire alone does not show what the application saw";
  }
  return result;
}

const JsonArray& delivered_by(const Json& exchange) {
  return items(exchange, is(exchange, "op", "receive") || is(exchange, "op", "verify_message") ? "messages" : "");
}

std::set<std::string> groups_that_seek(const Evidence& evidence) {
  std::set<std::string> groups;
  for (const EventRecord& event : evidence.events) {
    if (event.is_call(ApiCall::seek)) {
      groups.insert(event.group);
    }
  }
  return groups;
}

std::vector<const Json*> exchanges_during(const Evidence& evidence, const EventRecord& result,
                                          std::string_view operation) {
  std::vector<const Json*> found;
  const auto start = std::ranges::upper_bound(evidence.exchanges, result.call_seq, {}, seq_of);
  for (auto exchange = start; exchange != evidence.exchanges.end() && seq_of(*exchange) < result.seq; ++exchange) {
    if (operation.empty() || is(*exchange, "op", operation)) {
      found.push_back(&*exchange);
    }
  }
  return found;
}

std::vector<size_t> places_in(const Json& request, const EventRecord& result) {
  const JsonArray& sent = items(result.fields, "sent");
  const JsonArray& messages = items(request, "messages");
  std::vector<size_t> places;
  for (size_t place = 0; !sent.empty() && place < messages.size() && (place == 0 || sent.size() == 1); ++place) {
    if (member(messages[place], "body_hash") == member(sent[0], "body_hash")) {
      places.push_back(place);
    }
  }
  return places;
}

std::vector<const Json*> attempts_of(const Evidence& evidence, const EventRecord& result) {
  std::vector<const Json*> attempts = exchanges_during(evidence, result, "send");
  std::erase_if(attempts, [&](const Json* attempt) { return places_in(*attempt, result).empty(); });
  return attempts;
}

bool answered_before(const Json& exchange, const EventRecord& result) {
  return is(exchange, "outcome", "answered") && integer(exchange, "reply_seq") < result.seq;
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
