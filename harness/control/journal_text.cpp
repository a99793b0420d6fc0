#include "harness/control/journal_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/journal/fields.hpp"

namespace rmqconform::control {
namespace {

bool is_idle_traffic(const Json& exchange) {
  const std::string operation = text(exchange, "op");
  const std::string status = text(exchange, "status", "OK");
  return (operation == "heartbeat" || (operation == "receive" && !has(exchange, "messages"))) &&
         (status == "OK" || status == "MESSAGE_NOT_FOUND") && !has(exchange, "faults") && !has(exchange, "malformed");
}

}  // namespace

std::string journal_line(const Json& exchange) {
  std::string line = fmt::format("#{} {}", integer(exchange, "seq"), summarize(exchange));
  for (const Json& id : items(exchange, "faults")) {
    line += fmt::format(" [{}]", printable(as_text(id)));
  }
  return line;
}

std::string journal_text(const Journal& journal, size_t most_lines) {
  const std::vector<Exchange> exchanges = journal.since(0).exchanges;
  std::vector<std::string> lines;
  for (auto next = exchanges.rbegin(); next != exchanges.rend() && lines.size() < most_lines; ++next) {
    if (const Json exchange = describe(*next); !is_idle_traffic(exchange)) {
      lines.push_back(journal_line(exchange));
    }
  }
  lines.push_back(
      fmt::format("The latest {} of {} requests, without heartbeats and empty polls:", lines.size(), exchanges.size()));
  std::ranges::reverse(lines);
  return join(lines, "\n") + "\n";
}

}  // namespace rmqconform::control
