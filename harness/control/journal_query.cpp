#include "harness/control/journal_query.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <ranges>
#include "base/document.hpp"
#include "base/text.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/journal/pattern.hpp"

namespace rmqconform::control {
namespace {

constexpr std::chrono::milliseconds abandon_check_period{100};

// A parameter has no type, so "3" matches the number, the text, or both, as the field allows.
Json test_for(const std::string& field, const std::string& written, const FieldScope& scope) {
  const auto fits = [&](const Json& value) {
    try {
      return !Pattern(JsonObject{{field, value}}, scope).empty();
    } catch (const ValueError&) {
      return false;
    }
  };
  Json typed;
  if (const auto number = to_integer(written)) {
    typed = *number;
  } else if (written == "true" || written == "false") {
    typed = written == "true";
  }
  if (typed.is_null() || !fits(typed)) {
    return Json(written);
  }
  return fits(Json(written)) ? JsonArray{typed, Json(written)} : typed;
}

// `where`, and every parameter that is left as one more field.
Pattern take_pattern(Query& query, Entries entries) {
  const FieldScope scope = entries == Entries::events ? event_scope() : exchange_scope();
  Json pattern = JsonObject();
  if (const auto where = query.extract("where")) {
    pattern = Document("where", where.mapped()).root();
  }
  for (const auto& [field, written] : query) {
    if (pattern.is_object() && !pattern.get_object().emplace(field, test_for(field, written, scope)).second) {
      throw UserError(fmt::format("\"{}\" is both a parameter and in \"where\"", field));
    }
  }
  return Pattern(std::move(pattern), scope);
}

struct Search {
  Search(Entries entries, Query query)
      : since(static_cast<uint64_t>(take_number(query, "since").value_or(0))),
        wait_ms(take_number(query, "wait_ms", longest_wait_ms)),
        count(static_cast<size_t>(take_number(query, "count").value_or(wait_ms ? 1 : 0))),
        limit(static_cast<size_t>(take_number(query, "limit").value_or(INT64_MAX))),
        raw(take_flag(query, "raw")),
        pattern(take_pattern(query, entries)) {
    if (count > limit) {
      throw UserError(R"("count" cannot be more than "limit")");
    }
  }

  Json fields_of(const Exchange& exchange) const {
    return describe(exchange, raw || pattern.needs_raw() ? Detail::raw : Detail::fields);
  }

  static Json fields_of(const Event& event) {
    JsonObject fields = {{"seq", static_cast<int64_t>(event.seq)},
                         {"time_ms", static_cast<double>(event.time_us) / 1000}};
    fields.insert(event.fields.begin(), event.fields.end());
    return fields;
  }

  uint64_t since;
  std::optional<int64_t> wait_ms;
  size_t count;
  size_t limit;
  bool raw;
  Pattern pattern;  // Last, as it takes every parameter that is left.
};

template <class Entry>
Response matches_among(std::vector<Entry> entries, const Search& search, const Journal::Changes& latest) {
  Response response = array_response(
      [entries = std::move(entries), search, next = size_t{0}, written = size_t{0}]() mutable -> std::optional<Json> {
        while (next < entries.size() && written < search.limit) {
          if (Json fields = search.fields_of(entries[next++]); search.pattern.matches(fields)) {
            ++written;
            return fields;
          }
        }
        return std::nullopt;
      });
  response.headers = {{"X-Journal-Seq", std::to_string(latest.last_seq)},
                      {"X-Journal-Lost", std::to_string(latest.lost)}};
  return response;
}

template <class Entry>
Response await_matches(const Journal& journal, std::vector<Entry> Journal::Changes::* list, const Search& search,
                       const Request& request) {
  const auto now = std::chrono::steady_clock::now;
  const auto deadline = now() + std::chrono::milliseconds(search.wait_ms.value_or(0));
  std::map<uint64_t, Entry> found;  // By place, and no more than are waited for.
  for (uint64_t seq = search.since;;) {
    Journal::Changes changes = journal.since(seq);
    std::vector<Entry>& fresh = changes.*list;
    for (const Entry& entry : fresh) {
      found.erase(entry.seq);  // It has changed, and may match no longer.
    }
    auto unseen = fresh.begin();
    for (; unseen != fresh.end() && found.size() < search.count; ++unseen) {
      if (search.pattern.matches(search.fields_of(*unseen))) {
        found.emplace(unseen->seq, *unseen);
      }
    }
    if (found.size() >= search.count) {
      fresh.erase(fresh.begin(), unseen);
      std::ranges::move(found | std::views::values, std::back_inserter(fresh));
      std::ranges::inplace_merge(fresh, fresh.end() - std::ssize(found), {}, &Entry::seq);
      return matches_among(std::move(fresh), search, changes);
    }
    if (now() >= deadline || request.is_abandoned()) {
      return error_response(504, fmt::format("{} of the {} wanted came within {} ms", found.size(), search.count,
                                             search.wait_ms.value_or(0)));
    }
    seq = std::max(seq, changes.last_seq);
    journal.wait_past(seq, std::min(deadline, now() + abandon_check_period));
  }
}

}  // namespace

Response query_journal(const Journal& journal, Entries entries, Query query, const Request& request) {
  const Search search(entries, std::move(query));
  return entries == Entries::events ? await_matches(journal, &Journal::Changes::events, search, request)
                                    : await_matches(journal, &Journal::Changes::exchanges, search, request);
}

}  // namespace rmqconform::control
