#include "harness/control/journal_query.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fakes/base/document.hpp"
#include "fakes/base/text.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/journal/pattern.hpp"

namespace rmqconform::control {
namespace {

constexpr int64_t longest_wait_ms = 600'000;
constexpr std::chrono::milliseconds abandon_check_period{100};

std::optional<int64_t> take_number(Query& query, const std::string& name, int64_t largest = INT64_MAX) {
  const auto taken = query.extract(name);
  if (!taken) {
    return std::nullopt;
  }
  const auto number = to_integer(taken.mapped());
  if (!number || *number < 0 || *number > largest) {
    throw UserError(fmt::format("\"{}\" must be a whole number from 0 to {}", name, largest));
  }
  return number;
}

bool take_flag(Query& query, const std::string& name) {
  const auto taken = query.extract(name);
  if (taken && taken.mapped() != "true" && taken.mapped() != "false") {
    throw UserError(fmt::format("\"{}\" must be true or false", name));
  }
  return taken && taken.mapped() == "true";
}

// A parameter has no type, so "3" matches both the number and the text.
Json test_for(const std::string& written) {
  if (const auto number = to_integer(written)) {
    return JsonArray{Json(*number), Json(written)};
  }
  return written == "true" || written == "false" ? JsonArray{Json(written == "true"), Json(written)} : Json(written);
}

// `where`, and every parameter that is left as one more field.
Pattern take_pattern(Query& query, Entries entries) {
  Json pattern = JsonObject();
  if (const auto where = query.extract("where")) {
    pattern = Document("where", where.mapped()).root();
  }
  for (const auto& [field, written] : query) {
    if (pattern.is_object() && !pattern.get_object().emplace(field, test_for(written)).second) {
      throw UserError(fmt::format("\"{}\" is both a parameter and in \"where\"", field));
    }
  }
  const std::vector<std::string> event_fields = {"event", "by", "message"};
  return Pattern(std::move(pattern), entries == Entries::events ? event_fields : std::vector<std::string>());
}

// The entries that match, as JSON text by their place. Each is described again only when it changes.
class Matches {
 public:
  Matches(Entries entries, Pattern pattern, bool raw, size_t limit)
      : entries_(entries), pattern_(std::move(pattern)), raw_(raw), limit_(limit) {}

  void take(const Journal::Changes& changes) {
    if (entries_ == Entries::events) {
      std::ranges::for_each(changes.events, [this](const Event& event) { take(event); });
    } else {
      std::ranges::for_each(changes.exchanges, [this](const Exchange& exchange) { take(exchange); });
    }
  }

  size_t size() const { return found_.size(); }

  std::string to_array() && {
    std::string array = "[";
    for (std::string_view separator = "\n"; !found_.empty(); separator = ",\n") {
      array.append(separator).append(found_.extract(found_.begin()).mapped());
    }
    return array += array.size() == 1 ? "]\n" : "\n]\n";
  }

 private:
  void take(const Event& event) {
    JsonObject fields = {{"seq", static_cast<int64_t>(event.seq)},
                         {"time_ms", static_cast<double>(event.time_us) / 1000}};
    fields.insert(event.fields.begin(), event.fields.end());
    if (found_.size() < limit_ && pattern_.matches(fields)) {
      found_[event.seq] = compact(fields);
    }
  }

  void take(const Exchange& exchange) {
    found_.erase(exchange.seq);
    if (found_.size() >= limit_) {
      return;
    }
    const Json fields = describe(exchange, raw_ || pattern_.needs_raw() ? Detail::raw : Detail::fields);
    if (pattern_.matches(fields)) {
      found_[exchange.seq] = compact(fields);
    }
  }

  Entries entries_;
  Pattern pattern_;
  bool raw_;
  size_t limit_;
  std::map<uint64_t, std::string> found_;
};

}  // namespace

Response query_journal(const Journal& journal, Entries entries, Query query, const Request& request) {
  auto seq = static_cast<uint64_t>(take_number(query, "since").value_or(0));
  const auto wait_ms = take_number(query, "wait_ms", longest_wait_ms);
  const auto count = static_cast<size_t>(take_number(query, "count").value_or(wait_ms ? 1 : 0));
  const auto limit = static_cast<size_t>(take_number(query, "limit").value_or(INT64_MAX));
  const bool raw = take_flag(query, "raw");
  if (count > limit) {
    throw UserError(R"("count" cannot be more than "limit")");
  }
  Matches matches(entries, take_pattern(query, entries), raw, limit);

  const auto now = std::chrono::steady_clock::now;
  const auto deadline = now() + std::chrono::milliseconds(wait_ms.value_or(0));
  for (;;) {
    const Journal::Changes changes = journal.since(seq);
    matches.take(changes);
    seq = std::max(seq, changes.last_seq);
    if (matches.size() >= count) {
      return {.body = std::move(matches).to_array(),
              .headers = {{"X-Journal-Seq", std::to_string(changes.last_seq)},
                          {"X-Journal-Lost", std::to_string(changes.lost)}}};
    }
    if (now() >= deadline || request.is_abandoned()) {
      return error_response(504, fmt::format("{} of the {} entries wanted came within {} ms", matches.size(), count,
                                             wait_ms.value_or(0)));
    }
    journal.wait_past(seq, std::min(deadline, now() + abandon_check_period));
  }
}

}  // namespace rmqconform::control
