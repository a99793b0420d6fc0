#include <fmt/format.h>

#include "base/text.hpp"
#include "fakes/journal/fields.hpp"

namespace rmqconform {
namespace {

std::string shown(const Json& fields, std::string_view key) {
  const Json& value = member(fields, key);
  return value.is_string() ? std::string(as_text(value)) : compact(value);
}

std::string summarize_request(const Json& fields) {
  std::string line = text(fields, "op");
  const auto add = [&](std::string_view label, std::string_view key) {
    if (has(fields, key)) {
      line.append(label).append(shown(fields, key));
    }
  };
  if (line == "unknown") {
    add(" ", "code");
    add(" ", "method");
  }
  add(" ", "topic");
  add(":", "lite_topic");
  if (has(fields, "queue")) {
    add(" ", "broker");
  }
  if (integer(fields, "queue", -1) >= 0) {
    add(has(fields, "broker") ? "/" : " queue ", "queue");
  }
  add(" @", "queue_offset");
  add(" ", "action");
  add(" ", "resolution");
  add(text(fields, "op") == "commit" ? " at " : ", committing ", "commit_offset");
  return line;
}

std::string summarize_end(const Json& fields) {
  const std::string outcome = text(fields, "outcome");
  std::string end;
  if (has(fields, "status")) {
    end = fmt::format("{} ({})", text(fields, "status"), integer(fields, "status_code"));
  } else if (has(fields, "grpc_status")) {
    end = "gRPC " + text(fields, "grpc_status");
  }
  if (const size_t count = items(fields, "messages").size(); count > 0 && text(fields, "op") == "receive") {
    end += fmt::format("{}{} message{}", end.empty() ? "" : ", ", count, count == 1 ? "" : "s");
  }
  if (outcome != "answered" || end.empty()) {
    end.append(end.empty() ? "" : ", ").append(outcome == "open" ? "no reply" : outcome);
  }
  if (has(fields, "incomplete")) {
    end += fmt::format(" [part of the {} was not captured]", text(fields, "incomplete"));
  }
  if (has(fields, "malformed")) {
    end += ": bad " + text(fields, "malformed");
  }
  return end;
}

}  // namespace

std::string summarize(const Json& fields) {
  return printable(summarize_request(fields) + " -> " + summarize_end(fields));
}

}  // namespace rmqconform
