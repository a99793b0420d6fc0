#include "harness/checks/fault_words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "fakes/faults/action_table.hpp"
#include "fakes/journal/pattern.hpp"
#include "fakes/wire/status.hpp"

namespace rmqconform {
namespace {

std::string plain_value(const Json& value) {
  std::vector<std::string> parts;
  for (const Json& part : as_list(value)) {
    if (part.is_object() && !part.get_object().empty()) {
      parts.emplace_back(part.get_object().begin()->key());  // A command.
      continue;
    }
    const wire::Status* status = wire::find_status(as_text(part));
    parts.push_back(status != nullptr ? std::string(status->name) : std::string(as_text(part, compact(part))));
  }
  return join(parts, ", ");
}

}  // namespace

std::string actions_in_words(const Json& rule) {
  std::vector<std::string> parts;
  for (const faults::ActionKind& action : faults::action_kinds()) {
    if (const Json& value = member(member(rule, "do"), action.key);
        !value.is_null() && value != false && !action.words.empty()) {
      parts.push_back(fmt::format(fmt::runtime(action.words), plain_value(value)));
    }
  }
  return join(parts, ", then ");
}

std::string fault_kind_of(const Json& rule) {
  std::vector<std::string> parts;
  for (const faults::ActionKind& action : faults::action_kinds()) {
    const Json& value = member(member(rule, "do"), action.key);
    if (!value.is_null() && value != false && !action.words.empty() && action.key != "store") {
      parts.push_back(action.key.ends_with("status") ? fmt::format("{} {}", action.key, plain_value(value))
                                                     : std::string(action.key.substr(0, action.key.find("_ms"))));
    }
  }
  return parts.empty() ? "" : parts.back();
}

const Json& rule_with_id(const Json& rules, std::string_view id) {
  static const Json none;
  const auto* found = std::ranges::find_if(rules.as_array(), [&](const Json& rule) { return is(rule, "id", id); });
  return found == rules.as_array().end() ? none : *found;
}

std::vector<FaultSummary> summarize_faults(const Json& rules) {
  std::vector<FaultSummary> summaries;
  for (const Json& rule : rules.as_array()) {
    std::string requests = (is(rule, "on", "*") ? "any" : plain_value(member(rule, "on"))) + " request";
    requests += has(rule, "where") ? " where " + Pattern(member(rule, "where")).in_words() : "";
    requests += integer(rule, "skip") > 0 ? fmt::format(", after the first {}", integer(rule, "skip")) : "";
    requests += has(rule, "times") ? ", " + counted(integer(rule, "times"), "time") : "";
    if (!flag(rule, "mutant")) {
      summaries.push_back({text(rule, "id"), requests + ": " + actions_in_words(rule), integer(rule, "hits")});
    }
  }
  return summaries;
}

std::vector<CoverageCount> coverage_of(const Evidence& evidence) {
  std::map<std::pair<std::string, std::string>, int64_t> counts;
  for (const auto& [operation_and_rule, count] : evidence.traffic.counts_by_op_and_rule()) {
    counts[{operation_and_rule.first, fault_kind_of(rule_with_id(evidence.rules, operation_and_rule.second))}] += count;
  }
  std::vector<CoverageCount> coverage;
  for (const auto& [key, count] : counts) {
    coverage.push_back({key.first, key.second, count});
  }
  return coverage;
}

}  // namespace rmqconform
