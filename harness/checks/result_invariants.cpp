// Whether what a call told the application is what happened on the wire.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "fakes/wire/status.hpp"
#include "harness/checks/invariants.hpp"

namespace rmqconform {
namespace {

using Requests = std::vector<const Json*>;

bool is_ok(const Json& entry) {
  return is(entry, "status", "OK");
}

// The requests that a call made for its own purpose; nothing for a call that has none.
std::optional<Requests> requests_of(const Evidence& evidence, const EventRecord& result) {
  if (result.call == ApiCall::send) {
    return result.mode == SendMode::oneway ? std::nullopt : std::optional(attempts_of(evidence, result));
  }
  if (result.call == ApiCall::ack || result.call == ApiCall::change_invisible) {
    Requests requests = exchanges_during(evidence, result, api_calls.of(*result.call));
    std::erase_if(requests, [&](const Json* request) {
      const auto is_about_it = [&](const Json& entry) { return is(entry, "message_id", result.message_id); };
      return !is_about_it(*request) && std::ranges::none_of(items(*request, "entries"), is_about_it);
    });
    return requests;
  }
  if (result.call == ApiCall::recall) {
    return exchanges_during(evidence, result, "recall");
  }
  if (result.call == ApiCall::subscribe_lite || result.call == ApiCall::unsubscribe_lite) {
    // A client that already has what was asked for makes no request.
    Requests requests = exchanges_during(evidence, result, "sync_lite");
    std::erase_if(requests, [](const Json* request) { return !text(*request, "action").starts_with("PARTIAL"); });
    return requests.empty() ? std::nullopt : std::optional(requests);
  }
  return std::nullopt;
}

bool grants(const Json& request, const EventRecord& result) {
  if (!answered_before(request, result)) {
    return false;
  }
  if (result.call == ApiCall::send) {
    // A receipt for each message may tell the application which of them failed. On remoting the code alone grants.
    const JsonArray& entries = items(request, "receipts");
    const bool told_apart =
        !entries.empty() && std::ranges::equal(entries, items(result.fields, "receipts"), {}, is_ok, is_ok);
    return (!entries.empty() || is(request, "protocol", "remoting")) &&
           (told_apart || (is_ok(request) && std::ranges::all_of(entries, is_ok)));
  }
  const auto entry_grants = [&](const Json& entry) {
    return is(entry, "message_id", result.message_id) && is_ok(has(entry, "status") ? entry : request);
  };
  return has(request, "entries") ? std::ranges::any_of(items(request, "entries"), entry_grants) : is_ok(request);
}

// Whether something besides the call's own requests may have made it fail.
bool was_disturbed(const Evidence& evidence, const EventRecord& result) {
  constexpr double shortest_timeout_ms = 500;
  const auto disturbs = [&](const EventRecord& event) {
    return event.seq < result.seq && ((event.is_call(ApiCall::close) && event.client == result.client) ||
                                      (event.kind == EventKind::disconnected && event.seq > result.call_seq));
  };
  // A proxy answers a batch with one entry, which a careful client refuses. A transaction also has to be ended.
  return real(result.fields, "latency_ms") > shortest_timeout_ms || result.mode == SendMode::batch ||
         result.mode == SendMode::transaction || std::ranges::any_of(evidence.events, disturbs) ||
         std::ranges::any_of(exchanges_during(evidence, result), [](const Json* one) { return has(*one, "faults"); });
}

// Says so if the error has the code of a server's status, and no server gave that status.
std::string invented_code(const Evidence& evidence, const EventRecord& result) {
  const Requests all = exchanges_during(evidence, result);
  const auto is_refusal = [](const Json* one) { return has(*one, "status") && !is_ok(*one) && !found_nothing(*one); };
  const auto refusal = std::ranges::find_if(all, is_refusal);
  const auto code = static_cast<int32_t>(integer(result.fields, "error_code"));
  if (refusal == all.end() || code <= 0) {
    return {};
  }
  const auto protocol = is(**refusal, "protocol", "grpc") ? wire::Protocol::grpc : wire::Protocol::remoting;
  const std::string named = wire::status_name(protocol, code);
  const auto gave_it = [&](const Json& exchange) {
    const auto has_it = [&](const Json& part) { return is(part, "status", named); };
    // A client has codes of its own for a reply that was lost or damaged.
    return seq_of(exchange) < result.seq &&
           (has_it(exchange) || std::ranges::any_of(items(exchange, "receipts"), has_it) ||
            std::ranges::any_of(items(exchange, "entries"), has_it) ||
            (has(exchange, "faults") && !is_refusal(&exchange)));
  };
  return to_integer(named) || std::ranges::any_of(evidence.exchanges, gave_it)
             ? ""
             : fmt::format("the error has the code {} ({}), but the server answered {}", code, named,
                           summarize(**refusal));
}

}  // namespace

void find_false_success(const Evidence& evidence, Findings& findings) {
  for (const EventRecord& result : evidence.events) {
    const JsonArray& receipts = items(result.fields, "receipts");
    if (result.kind != EventKind::result || !result.ok ||
        (!receipts.empty() && std::ranges::none_of(receipts, is_ok))) {
      continue;
    }
    const std::optional<Requests> requests = requests_of(evidence, result);
    findings.judged(requests ? 1 : 0);
    if (requests && std::ranges::none_of(*requests, [&](const Json* request) { return grants(*request, result); })) {
      const char* const none = result.call == ApiCall::send ? "the message was never sent" : "no request was made";
      findings.blame(result.seq,
                     "the application saw success, but " +
                         (requests->empty() ? none : "the last attempt was " + summarize(*requests->back())));
    }
  }
}

void find_wrong_errors(const Evidence& evidence, Findings& findings) {
  for (const EventRecord& result : evidence.events) {
    if (result.kind != EventKind::result || result.ok || exchanges_during(evidence, result).empty()) {
      continue;
    }
    findings.judged();
    const Requests requests = requests_of(evidence, result).value_or(Requests());
    const auto is_granted = [&](const Json* request) { return grants(*request, result); };
    if (!requests.empty() && std::ranges::all_of(requests, is_granted) && !was_disturbed(evidence, result)) {
      findings.blame(result.seq, fmt::format("{}, but the server granted it: {}", summarize_record(result.fields),
                                             summarize(*requests.back())));
    } else if (const std::string invented = invented_code(evidence, result); !invented.empty()) {
      findings.blame(result.seq, invented);
    }
  }
}

void find_repeated_answers(const Evidence& evidence, Findings& findings) {
  std::map<int64_t, int> answers;
  for (const EventRecord& event : evidence.events) {
    if (has(event.fields, "repeated")) {
      findings.judged();
      if (const int64_t repeated = integer(event.fields, "repeated"); repeated > 0) {
        findings.blame(event.seq, fmt::format("the callbacks of {} sends fired again", repeated));
      }
    } else if (event.kind == EventKind::result && event.mode == SendMode::async) {
      findings.judged();
      if (++answers[event.call_seq] > 1) {
        findings.blame(event.seq, "the callback fired again");
      }
    }
  }
}

}  // namespace rmqconform
