#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "harness/checks/invariants.hpp"

namespace rmqconform {
namespace {

using Records = std::vector<const Json*>;

// Exchanges of one operation that began while the call of `result` ran.
Records during(const Evidence& evidence, const Json& result, std::string_view operation) {
  Records found;
  const auto start = std::ranges::upper_bound(evidence.exchanges, integer(result, "call_seq"), {}, seq_of);
  for (auto exchange = start; exchange != evidence.exchanges.end() && seq_of(*exchange) < seq_of(result); ++exchange) {
    if (is(*exchange, "op", operation)) {
      found.push_back(&*exchange);
    }
  }
  return found;
}

bool answered_before(const Json& exchange, const Json& result) {
  return is(exchange, "outcome", "answered") && integer(exchange, "reply_seq") < seq_of(result);
}

// The wire's attempts at a send call's first message.
Records attempts_of(const Evidence& evidence, const Json& result) {
  Records attempts = during(evidence, result, "send");
  const JsonArray& sent = items(result, "sent");
  std::erase_if(attempts, [&](const Json* attempt) {
    const JsonArray& messages = items(*attempt, "messages");
    return sent.empty() || messages.empty() || member(messages[0], "body_hash") != member(sent[0], "body_hash");
  });
  return attempts;
}

bool is_send_result(const Json& event) {
  return is(event, "event", "result") && is(event, "call", "send") && !is(event, "mode", "oneway");
}

bool is_ok(const Json& entry) {
  return is(entry, "status", "OK");
}

void judge_send_success(const Evidence& evidence, const Json& result, Findings& findings) {
  const JsonArray& receipts = items(result, "receipts");
  if (!receipts.empty() && std::ranges::none_of(receipts, is_ok)) {
    return;
  }
  findings.judged();
  // A receipt for each message may tell the application which of them failed. On remoting the code alone grants.
  const auto grants = [&](const Json* attempt) {
    const JsonArray& entries = items(*attempt, "receipts");
    const bool told_apart = !entries.empty() && std::ranges::equal(entries, receipts, {}, is_ok, is_ok);
    return answered_before(*attempt, result) && (!entries.empty() || is(*attempt, "protocol", "remoting")) &&
           (told_apart || (is_ok(*attempt) && std::ranges::all_of(entries, is_ok)));
  };
  const Records attempts = attempts_of(evidence, result);
  if (std::ranges::none_of(attempts, grants)) {
    findings.blame(result, "the application saw success, but " +
                               (attempts.empty() ? "the message was never sent"
                                                 : "the last attempt was " + summarize(*attempts.back())));
  }
}

void judge_handle_success(const Evidence& evidence, const Json& result, Findings& findings) {
  findings.judged();
  const auto is_about_it = [&](const Json& entry) {
    return member(entry, "message_id") == member(result, "message_id");
  };
  const auto grants = [&](const Json* request) {
    const auto entry_grants = [&](const Json& entry) {
      return is_about_it(entry) && is_ok(has(entry, "status") ? entry : *request);
    };
    return answered_before(*request, result) &&
           (has(*request, "entries") ? std::ranges::any_of(items(*request, "entries"), entry_grants)
                                     : entry_grants(*request));
  };
  const Records requests = during(evidence, result, text(result, "call"));
  if (std::ranges::none_of(requests, grants)) {
    findings.blame(result,
                   "the application saw success, but " +
                       (requests.empty() ? "no request was made" : "the request was " + summarize(*requests.back())));
  }
}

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

std::string receipt_difference(const JsonArray& receipts, const Json& attempt) {
  const bool whole_batch = receipts.size() == 1 && items(attempt, "receipts").size() > 1;
  for (size_t index = 0; index < receipts.size(); ++index) {
    for (const std::string_view field :
         {"status", "message_id", "offset_message_id", "topic", "broker", "queue", "queue_offset", "recall_handle"}) {
      // The proxy picks the queue itself, and does not say which.
      if (field == "queue" && is(attempt, "protocol", "grpc")) {
        continue;
      }
      const Json& ours = member(receipts[index], field);
      const Json theirs = wire_value(attempt, field, index, whole_batch);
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

void find_false_success(const Evidence& evidence, Findings& findings) {
  for (const Json& event : evidence.events) {
    if (!is(event, "event", "result") || !flag(event, "ok")) {
      continue;
    }
    if (is_send_result(event)) {
      judge_send_success(evidence, event, findings);
    } else if (is(event, "call", "ack") || is(event, "call", "change_invisible")) {
      judge_handle_success(evidence, event, findings);
    }
  }
}

void find_wrong_receipts(const Evidence& evidence, Findings& findings) {
  for (const Json& result : evidence.events) {
    if (!is_send_result(result) || items(result, "receipts").empty()) {
      continue;
    }
    Records attempts = attempts_of(evidence, result);
    std::erase_if(attempts, [&](const Json* attempt) { return !answered_before(*attempt, result); });
    if (attempts.empty()) {
      continue;
    }
    findings.judged();
    const auto difference = [&](const Json* attempt) {
      return receipt_difference(items(result, "receipts"), *attempt);
    };
    if (std::ranges::none_of(attempts, [&](const Json* attempt) { return difference(attempt).empty(); })) {
      findings.blame(result, difference(attempts.back()));
    }
  }
}

void find_changed_sends(const Evidence& evidence, Findings& findings) {
  std::multimap<std::string, const Json*> sent_by_body;
  for (const Json& event : evidence.events) {
    for (const Json& message : items(event, "sent")) {
      sent_by_body.emplace(text(message, "body_hash"), &message);
    }
  }
  for (const Json& exchange : evidence.exchanges) {
    // A consumer whose send-back fails sends to the retry topic itself.
    if (!is(exchange, "op", "send") || text(exchange, "topic").starts_with('%')) {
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
  for (const Json& result : evidence.events) {
    if (!is_send_result(result)) {
      continue;
    }
    // Attempts cannot be told apart when the application sent one body twice.
    const auto sends_the_same = [&](const Json& event) {
      return is(event, "event", "call") && member(event, "sent") == member(result, "sent");
    };
    const Records attempts = attempts_of(evidence, result);
    if (attempts.size() < 2 || std::ranges::count_if(evidence.events, sends_the_same) > 1) {
      continue;
    }
    findings.judged();
    for (const Json* attempt : attempts) {
      if (member(*attempt, "message_id") != member(*attempts.front(), "message_id")) {
        findings.blame(*attempt,
                       fmt::format("message_id is {}; the first attempt had {}", text(*attempt, "message_id", "absent"),
                                   text(*attempts.front(), "message_id", "none")));
      }
    }
  }
}

void find_repeated_answers(const Evidence& evidence, Findings& findings) {
  std::map<int64_t, int> answers;
  for (const Json& event : evidence.events) {
    if (is(event, "event", "result") && is(event, "mode", "async")) {
      findings.judged();
      if (++answers[integer(event, "call_seq")] > 1) {
        findings.blame(event, "the callback fired again");
      }
    }
  }
}

}  // namespace rmqconform
