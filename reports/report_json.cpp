#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/document.hpp"
#include "base/text.hpp"
#include "reports/format_version.hpp"
#include "reports/report.hpp"
#include "reports/summary.hpp"

namespace rmqconform {
namespace {

constexpr size_t largest_report = size_t{512} << 20U;

// Each record's keys stand once, in a function `fields(record, visit)` that both writes and reads it.
enum class Presence : uint8_t { always, unless_empty, unless_zero };
constexpr Presence always = Presence::always;

template <class Given, class Record>
concept Is = std::same_as<std::remove_const_t<Given>, Record>;

template <class Value>
concept Optional = std::same_as<Value, std::optional<typename Value::value_type>>;
using VerdictCounts = std::map<Verdict, int64_t>;

void fields(Is<CheckResult> auto& check, auto visit) {
  visit("name", check.name);
  visit("verdict", check.verdict);
  visit("harm", check.harm);
  visit("expected", check.expected, always);
  visit("saw", check.saw, always);
  visit("judged", check.judged);
  visit("evidence", check.evidence);
  visit("parts", check.parts);
  visit("possible_parts", check.possible_parts);
  visit("known_cause", check.known_cause);
  visit("known_link", check.known_link);
  visit("published_cause", check.published_cause);
  visit("published_link", check.published_link);
}

void fields(Is<TraceEntry> auto& entry, auto visit) {
  visit("seq", entry.seq);
  visit("time_ms", entry.time_ms);
  visit("from", entry.from, always);
  visit("to", entry.to, always);
  visit("request", entry.request, always);
  visit("reply", entry.reply);
  visit("fault", entry.fault);
  visit("oneway", entry.oneway);
  visit("left_out_before", entry.left_out_before, Presence::unless_zero);
}

void fields(Is<ClientBuild> auto& client, auto visit) {
  visit("name", client.name, always);
  visit("version", client.version, always);
  visit("content_hash", client.content_hash);
  visit("capabilities", client.capabilities);
  visit("published_version", client.published_version);
  visit("with", client.with);
  visit("server", client.server);
}

void fields(Is<MessageExample> auto& example, auto visit) {
  visit("kind", example.kind, always);
  visit("text", example.text, always);
  visit("message_id", example.message_id);
  visit("topic", example.topic);
  visit("group", example.group);
}

void fields(Is<MessageTotals> auto& totals, auto visit) {
  for (const MessageCount& count : message_counts) {
    visit(count.key, totals.*count.field);
  }
  visit("examples", totals.examples, always);
}

void fields(Is<CoverageCount> auto& coverage, auto visit) {
  visit("op", coverage.op, always);
  visit("fault", coverage.fault, always);
  visit("count", coverage.count);
}

void fields(Is<FaultSummary> auto& fault, auto visit) {
  visit("id", fault.id, always);
  visit("text", fault.text, always);
  visit("hits", fault.hits);
}

void fields(Is<ScenarioResult> auto& result, auto visit) {
  visit("id", result.id, always);
  visit("client", result.client);
  visit("verdict", result.verdict);
  visit("reason", result.reason);
  visit("title", result.title);
  visit("level", result.level);
  visit("harm", result.harm);
  visit("basis", result.basis);
  visit("source", result.source);
  visit("duration_ms", result.duration_ms);
  visit("reproduce", result.reproduce, always);
  visit("checks", result.checks, always);
  visit("repeats", result.repeats);
  visit("messages", result.messages);
  visit("faults", result.faults);
  visit("coverage", result.coverage);
  visit("trace", result.trace);
  visit("log", result.log);
}

void fields(Is<Shard> auto& shard, auto visit) {
  visit("index", shard.index);
  visit("count", shard.count);
  visit("selection_hash", shard.selection_hash, always);
}

void fields(Is<Report> auto& report, auto visit) {
  visit("command", report.command);
  visit("tool_version", report.tool_version);
  visit("client", report.client);
  visit("with", report.with);
  visit("clients", report.clients);
  visit("server", report.server);
  visit("strict", report.strict);
  visit("seed", report.seed);
  visit("started_at", report.started_at);
  visit("duration_ms", report.duration_ms);
  visit("shard", report.shard);
  visit("failures", report.failures);
  visit("errors", report.errors);
  visit("warnings", report.warnings);
  visit("left_in_slow_tier", report.left_in_slow_tier);
  visit("scenarios", report.scenarios, always);
}

template <class Value>
Json encode(const Value& value);

void encode_fields(const auto& record, JsonObject& object) {
  fields(record, [&](std::string_view key, const auto& field, Presence presence = Presence::unless_empty) {
    Json encoded = encode(field);
    const bool is_empty =
        encoded.is_null() || (encoded.is_string() && encoded.get_string().empty()) ||
        (encoded.is_array() && encoded.get_array().empty()) || (encoded.is_object() && encoded.get_object().empty()) ||
        (encoded.is_bool() && !encoded.get_bool()) || (presence == Presence::unless_zero && as_integer(encoded) == 0);
    if (presence == always || !is_empty) {
      object.emplace(key, std::move(encoded));
    }
  });
}

template <class Value>
Json encode(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return Json(name_of(value));
  } else if constexpr (std::same_as<Value, bool>) {
    return Json(value);
  } else if constexpr (std::same_as<Value, std::string>) {
    return Json(std::string_view(value));
  } else if constexpr (std::integral<Value>) {
    // The schema validator takes only signed numbers for integers.
    return std::in_range<int64_t>(value) ? Json(static_cast<int64_t>(value)) : Json(value);
  } else if constexpr (std::floating_point<Value>) {
    return Json(std::round(value * 1000) / 1000);
  } else if constexpr (Optional<Value>) {
    return value ? encode(*value) : Json();
  } else if constexpr (std::same_as<Value, VerdictCounts>) {
    JsonObject counts;
    for (const auto& [verdict, count] : value) {
      counts.emplace(name_of(verdict), count);
    }
    return counts;
  } else if constexpr (std::ranges::range<Value>) {
    JsonArray array;
    array.reserve(value.size());
    for (const auto& item : value) {
      array.push_back(encode(item));
    }
    return array;
  } else {
    JsonObject object;
    encode_fields(value, object);
    return object;
  }
}

// `source` has passed the schema.
template <class Value>
void decode(const Json& source, Value& value) {
  if constexpr (std::same_as<Value, Verdict>) {
    value = *std::ranges::find(all_verdicts, as_text(source), [](Verdict verdict) { return name_of(verdict); });
  } else if constexpr (std::same_as<Value, std::optional<Harm>>) {
    value = harm_named(as_text(source));
  } else if constexpr (std::same_as<Value, bool>) {
    value = source.as_bool();
  } else if constexpr (std::same_as<Value, std::string>) {
    value = as_text(source);
  } else if constexpr (std::is_arithmetic_v<Value>) {
    boost::json::error_code error;
    value = source.to_number<Value>(error);
    if (error) {
      throw ValueError("", fmt::format("{} is out of range, or not a whole number", compact(source)));
    }
  } else if constexpr (Optional<Value>) {
    decode(source, value.emplace());
  } else if constexpr (std::same_as<Value, VerdictCounts>) {
    for (const Verdict verdict : all_verdicts) {
      if (has(source, name_of(verdict))) {
        value[verdict] = integer(source, name_of(verdict));
      }
    }
  } else if constexpr (std::ranges::range<Value>) {
    value.resize(source.as_array().size());
    for (size_t i = 0; i < value.size(); ++i) {
      within(fmt::format("/{}", i), [&] { decode(source.get_array()[i], value[i]); });
    }
  } else {
    fields(value, [&](std::string_view key, auto& field, Presence = always) {
      if (const Json& found = member(source, key); !found.is_null()) {
        within("/" + std::string(key), [&] { decode(found, field); });
      }
    });
  }
}

// What a schema cannot say.
void check_references(const Report& report) {
  if (report.shard && report.shard->index > report.shard->count) {
    throw ValueError("/shard/index",
                     fmt::format("there is no shard {} of {}", report.shard->index, report.shard->count));
  }
  std::vector<std::string> labels;
  for (const ClientBuild& client : report.clients) {
    labels.push_back(label_of(client));
  }
  const bool several = has_several_clients(report);
  for (size_t i = 0; i < report.scenarios.size(); ++i) {
    const std::string& client = report.scenarios[i].client;
    if ((several || !client.empty()) && std::ranges::find(labels, client) == labels.end()) {
      throw ValueError(fmt::format("/scenarios/{}", i), unknown_name("client", client, labels));
    }
  }
}

}  // namespace

Json to_json(const Report& report) {
  const Tally tally(report.scenarios);
  JsonObject summary;
  for (const Verdict verdict : all_verdicts) {
    summary.emplace(name_of(verdict), encode(tally.of(verdict)));
  }
  JsonObject object;
  object.emplace("schema", format_version);
  object.emplace("verdict", encode(overall_verdict(report)));
  object.emplace("summary", std::move(summary));
  if (const std::optional<MessageTotals> messages = message_totals(report)) {
    object.emplace("messages", encode(*messages));
  }
  encode_fields(report, object);
  return object;
}

Report report_from_json(const Json& value) {
  check_format(value, "report", "report.schema.json");
  Report report;
  decode(value, report);
  check_references(report);
  return report;
}

Report read_report(const std::filesystem::path& path) {
  return Document::read(path, largest_report).interpret(report_from_json);
}

}  // namespace rmqconform
