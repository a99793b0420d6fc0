#include <fmt/format.h>

#include <unordered_map>

#include "harness/checks/invariants.hpp"

namespace rmqconform {

void find_hot_loops(const Evidence& evidence, Findings& findings) {
  // No client's bounded retries come near this many, and the shortest deliberate pause of any is 10 ms.
  constexpr int most_hasty_repeats = 30;
  constexpr double hasty_ms = 8;
  struct Streak {
    double ended_ms = 0;
    int hasty_repeats = 0;
  };
  std::unordered_map<std::string, Streak> streaks;
  for (const Json& exchange : evidence.exchanges) {
    if (!is(exchange, "from", "client") || is(exchange, "outcome", "open") || is(exchange, "outcome", "oneway") ||
        lacks_request(exchange)) {
      continue;
    }
    const std::string request = fmt::format("{} {} {} {} {} {} {}", text(exchange, "client_id"), text(exchange, "op"),
                                            text(exchange, "node"), text(exchange, "group"), text(exchange, "topic"),
                                            integer(exchange, "queue"), text(exchange, "message_id"));
    if (granted(exchange) || found_nothing(exchange) || lacks_status(exchange)) {
      streaks.erase(request);
      continue;
    }
    findings.judged();
    Streak& streak = streaks[request];
    const double pause_ms = real(exchange, "time_ms") - streak.ended_ms;
    streak.ended_ms = real(exchange, "time_ms") + real(exchange, "latency_ms");
    if (pause_ms >= 0 && pause_ms < hasty_ms && ++streak.hasty_repeats == most_hasty_repeats) {
      findings.blame(exchange, fmt::format("it was repeated {} times, each within {} ms of a refusal",
                                           most_hasty_repeats, hasty_ms));
    }
  }
}

void find_malformed_requests(const Evidence& evidence, Findings& findings) {
  findings.judged(evidence.left_out.requests);
  for (const Json& exchange : evidence.exchanges) {
    if (!is(exchange, "from", "client") || lacks_request(exchange)) {
      continue;
    }
    findings.judged();
    if (is(exchange, "outcome", "malformed") || text(exchange, "malformed").starts_with("request")) {
      findings.blame(exchange, text(exchange, "malformed", "it could not be decoded"));
    }
  }
}

}  // namespace rmqconform
