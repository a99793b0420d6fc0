#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "fakes/journal/trace_records.hpp"
#include "harness/checks/invariants.hpp"

namespace rmqconform {
namespace {

// What the wire says of one field of a receipt. One receipt for a whole batch has its ids joined by commas.
Json wire_value(const Json& attempt, std::string_view field, size_t index, bool whole_batch) {
  const auto value_of = [&](size_t position) {
    for (const char* list : {"receipts", "messages"}) {
      const Json* entry = items(attempt, list).if_contains(position);
      if (entry != nullptr && has(*entry, field)) {
        return member(*entry, field);
      }
    }
    return member(attempt, field);
  };
  if (!whole_batch || !field.ends_with("message_id")) {
    return value_of(index);
  }
  std::vector<std::string> ids;
  for (size_t position = 0; position < items(attempt, "receipts").size(); ++position) {
    ids.emplace_back(as_text(value_of(position)));
  }
  std::erase(ids, "");
  return Json(join(ids, ","));
}

std::string receipt_difference(const EventRecord& result, const Json& attempt, size_t place) {
  const JsonArray& receipts = items(result.fields, "receipts");
  const bool whole_batch =
      receipts.size() == 1 && items(result.fields, "sent").size() > 1 && items(attempt, "receipts").size() > 1;
  for (size_t index = 0; index < receipts.size(); ++index) {
    for (const std::string_view field :
         {"status", "message_id", "offset_message_id", "topic", "broker", "queue", "queue_offset", "recall_handle"}) {
      // The proxy picks the queue itself, and does not say which.
      if (field == "queue" && is(attempt, "protocol", "grpc")) {
        continue;
      }
      const Json& ours = member(receipts[index], field);
      const Json theirs = wire_value(attempt, field, place + index, whole_batch);
      const bool agrees = ours == theirs || (field == "topic" && same_resource(as_text(ours), as_text(theirs)));
      if (!ours.is_null() && !theirs.is_null() && !agrees) {
        return fmt::format("{} is {} in the result and {} on the wire", field, compact(ours), compact(theirs));
      }
    }
  }
  return {};
}

std::string sent_difference(Json application, const Json& wire, bool remoting) {
  // A remoting client picks the queue by the group and need not send it.
  if (remoting && !has(wire, "message_group")) {
    application.as_object().erase("message_group");
  }
  for (const auto& property : members(application, "properties")) {
    if (member(member(wire, "properties"), property.key()) != property.value()) {
      return fmt::format("property {} is missing or changed", std::string_view(property.key()));
    }
  }
  constexpr std::array<std::string_view, 6> always = {"tag",         "lite_topic",    "flag",
                                                      "delay_level", "deliver_at_ms", "priority"};
  return message_difference(application, wire, always);
}

}  // namespace

void find_wrong_receipts(const Evidence& evidence, Findings& findings) {
  for (const EventRecord& result : evidence.events) {
    if (!result.is_result(ApiCall::send) || result.mode == SendMode::oneway ||
        items(result.fields, "receipts").empty()) {
      continue;
    }
    std::vector<const Json*> attempts = attempts_of(evidence, result);
    std::erase_if(attempts, [&](const Json* attempt) { return !answered_before(*attempt, result); });
    if (attempts.empty()) {
      continue;
    }
    findings.judged();
    std::vector<std::string> differences;
    for (const Json* attempt : attempts) {
      for (const size_t place : places_in(*attempt, result)) {
        differences.push_back(receipt_difference(result, *attempt, place));
      }
    }
    if (std::ranges::count(differences, "") == 0) {
      findings.blame(result.seq, differences.back());
    }
  }
}

void find_changed_sends(const Evidence& evidence, Findings& findings) {
  std::multimap<std::string, const Json*> sent_by_body;
  for (const EventRecord& event : evidence.events) {
    for (const Json& message : items(event.fields, "sent")) {
      sent_by_body.emplace(text(message, "body_hash"), &message);
    }
  }
  for (const Json& exchange : evidence.exchanges) {
    // A consumer whose send-back fails sends to the retry topic itself.
    if (!is(exchange, "op", "send") || text(exchange, "topic").starts_with('%') || is(exchange, "topic", trace_topic)) {
      continue;
    }
    for (const Json& message : items(exchange, "messages")) {
      findings.judged();
      std::string difference = "the application sent no such body";
      auto [candidate, end] = sent_by_body.equal_range(text(message, "body_hash"));
      for (; candidate != end && !difference.empty(); ++candidate) {
        difference = sent_difference(*candidate->second, message, is(exchange, "protocol", "remoting"));
      }
      if (!difference.empty()) {
        findings.blame(exchange, message_label(message) + ": " + difference);
      }
    }
  }
}

void find_changed_ids(const Evidence& evidence, Findings& findings) {
  // Attempts cannot be told apart when the application sent one body twice.
  std::map<std::string, int> calls_by_body;
  const auto first_body = [](const EventRecord& event) {
    const JsonArray& sent = items(event.fields, "sent");
    return sent.empty() ? "" : text(sent[0], "body_hash");
  };
  for (const EventRecord& event : evidence.events) {
    calls_by_body[first_body(event)] += event.kind == EventKind::call ? 1 : 0;
  }
  for (const EventRecord& result : evidence.events) {
    if (!result.is_result(ApiCall::send) || result.mode == SendMode::oneway || calls_by_body[first_body(result)] > 1) {
      continue;
    }
    const std::vector<const Json*> attempts = attempts_of(evidence, result);
    findings.judged(attempts.size() > 1 ? 1 : 0);
    for (const Json* attempt : attempts) {
      if (member(*attempt, "message_id") != member(*attempts.front(), "message_id")) {
        findings.blame(*attempt,
                       fmt::format("message_id is {}; the first attempt had {}", text(*attempt, "message_id", "absent"),
                                   text(*attempts.front(), "message_id", "none")));
      }
    }
  }
}

}  // namespace rmqconform
