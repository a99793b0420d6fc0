#include "captures/findings/observation.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace rmqconform::captures {
namespace {

// These answer a question with "no".
constexpr auto ordinary_statuses = std::to_array<std::string_view>(
    {"OK", "MESSAGE_NOT_FOUND", "PULL_RETRY_IMMEDIATELY", "POLLING_TIMEOUT", "QUERY_NOT_FOUND", "OFFSET_NOT_FOUND"});

std::string_view refusal_in(const Observation& seen) {
  if (const std::string_view transport = as_text(member(seen.fields, "grpc_status")); !transport.empty()) {
    return transport == "CANCELLED" ? "" : transport;
  }
  if (seen.status == "OK" || seen.status == "MULTIPLE_RESULTS") {
    for (const Json& entry : items(seen.fields, seen.op == "send" ? "receipts" : "entries")) {
      if (const std::string_view status = as_text(member(entry, "status"), "OK"); status != "OK") {
        return status;
      }
    }
  }
  const bool is_ordinary = std::ranges::find(ordinary_statuses, seen.status) != ordinary_statuses.end() ||
                           (seen.status == "TOPIC_NOT_FOUND" && is_system_topic(seen.topic));
  return is_ordinary ? "" : seen.status;
}

// A client that stops leaves polls and background calls unanswered. So they count only after a long wait.
bool waited_in_vain(const Observation& seen, Outcome outcome) {
  constexpr double usual_timeout_ms = 2500;
  constexpr double longest_poll_ms = 30'000;
  constexpr double poll_slack_ms = 10'000;
  if (seen.op == "receive") {
    return seen.latency_ms() > real(seen.fields, "poll_ms", longest_poll_ms) + poll_slack_ms;
  }
  return seen.latency_ms() > usual_timeout_ms || (seen.op == "send" && outcome != Outcome::open);
}

}  // namespace

Observation::Observation(const Exchange& exchange, const Json& described)
    : fields(described),
      op(as_text(member(fields, "op"))),
      node(as_text(member(fields, "node"))),
      topic(as_text(member(fields, "topic"))),
      group(as_text(member(fields, "group"))),
      broker(as_text(member(fields, "broker"))),
      status(as_text(member(fields, "status"))),
      queue(integer(fields, "queue", -1)),
      start_ms(static_cast<double>(exchange.time_us) / 1000),
      end_ms(static_cast<double>(std::max(exchange.time_us, exchange.reply_time_us)) / 1000),
      from_client(!exchange.from_server),
      is_remoting(exchange.protocol == wire::Protocol::remoting),
      answered(exchange.outcome == Outcome::answered) {
  // The reader puts a note on a request whose reply the capture may lack.
  const bool is_unknown = exchange.outcome == Outcome::open && !exchange.note.empty();
  unanswered = from_client && !answered && !is_unknown && exchange.outcome != Outcome::oneway &&
               exchange.outcome != Outcome::malformed && op != "settings";
  if (answered) {
    error = refusal_in(*this);
  } else if (unanswered && waited_in_vain(*this, exchange.outcome)) {
    error = no_reply;
  }
}

bool is_system_topic(std::string_view topic) {
  return topic.starts_with('%') || topic == "TBW102" || lower(topic.substr(0, 8)) == "rmq_sys_" ||
         topic.ends_with("_REPLY_TOPIC");
}

}  // namespace rmqconform::captures
