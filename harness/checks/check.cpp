#include "harness/checks/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "harness/checks/findings.hpp"

namespace rmqconform {
namespace {

using Selection = std::vector<Selected>;

// A field's values as text; empty if it has none.
std::string value_text(const Json& record, std::string_view path) {
  std::vector<std::string> values;
  for (const Json* value : values_at(record, path)) {
    values.push_back(compact(*value));
  }
  return join(values, ",");
}

std::string or_absent(const std::string& value) {
  return value.empty() ? "absent" : value;
}

std::string_view there_were(std::integral auto count) {
  return count == 1 ? "there was" : "there were";
}

void judge_rate(size_t most, int64_t per_ms, const Selection& selected, Findings& findings) {
  for (size_t i = most; i < selected.size(); ++i) {
    const double span = real(selected[i].fields(), "time_ms") - real(selected[i - most].fields(), "time_ms");
    if (span < static_cast<double>(per_ms)) {
      findings.blame(*selected[i].record, fmt::format("{} {} within {:.0f} ms", there_were(most + 1), most + 1, span));
      return;
    }
  }
}

void judge_count(const Check& check, const Selection& selected, Findings& findings) {
  const auto count = static_cast<int64_t>(selected.size());
  if (count > check.count.most && has(check.source, "per_ms")) {
    judge_rate(static_cast<size_t>(check.count.most), integer(check.source, "per_ms"), selected, findings);
  } else if (count > check.count.most) {
    findings.blame(*selected[static_cast<size_t>(check.count.most)].record,
                   fmt::format("{} {}", there_were(count), count));
  } else if (count < check.count.least) {
    findings.miss(count == 0 ? "there were no " + check.selector.description()
                             : fmt::format("{} only {}", there_were(count), count));
  }
}

void judge_patterns(const Check& check, const Selection& selected, Findings& findings) {
  for (const Selected& one : selected) {
    if (!check.every.matches(one.fields())) {
      findings.blame(*one.record, check.every.mismatch(one.fields()));
    }
    if (!check.none.empty() && check.none.matches(one.fields())) {
      findings.blame(*one.record, "one has " + compact(check.none.source()));
    }
  }
  const auto has_some = [&](const Selected& one) { return check.some.matches(one.fields()); };
  if (!selected.empty() && std::ranges::none_of(selected, has_some)) {
    findings.miss(fmt::format("none of {} does; in the last, {}", selected.size(),
                              check.some.mismatch(selected.back().fields())));
  }
}

void judge_sameness(const Check& check, const Selection& selected, Findings& findings) {
  for (const Json& field : as_list(member(check.source, "same"))) {
    for (const Selected& one : selected) {
      const std::string first = value_text(selected.front().fields(), as_text(field));
      if (const std::string value = value_text(one.fields(), as_text(field)); value.empty() || value != first) {
        findings.blame(*one.record,
                       fmt::format("{} is {}; the first had {}", as_text(field), or_absent(value), or_absent(first)));
      }
    }
  }
  for (const auto& field : members(check.source, "distinct")) {
    const Bounds wanted(field.value());
    std::set<std::string> seen;
    for (const Selected& one : selected) {
      const std::string value = value_text(one.fields(), field.key());
      if (!value.empty() && seen.insert(value).second && static_cast<int64_t>(seen.size()) > wanted.most) {
        findings.blame(*one.record, fmt::format("{} has yet another value, {}", std::string_view(field.key()), value));
      }
    }
    if (!selected.empty() && static_cast<int64_t>(seen.size()) < wanted.least) {
      findings.miss(fmt::format("{} was only ever {}", std::string_view(field.key()),
                                or_absent(join({seen.begin(), seen.end()}, ", "))));
    }
  }
}

// With `in_order` the values are exactly the wanted list; without, each occurs and no other does.
void judge_values(std::string_view path, const JsonArray& wanted, bool in_order, const Selection& selected,
                  Findings& findings) {
  JsonArray seen;
  const Json* first_wrong = nullptr;
  for (const Selected& one : selected) {
    auto values = values_at(one.fields(), path);
    const Json absent;
    if (values.empty()) {
      values.push_back(&absent);
    }
    for (const Json* value : values) {
      const bool fits = in_order ? seen.size() < wanted.size() && wanted[seen.size()] == *value
                                 : std::ranges::find(wanted, *value) != wanted.end();
      first_wrong = first_wrong == nullptr && !fits ? one.record : first_wrong;
      seen.push_back(*value);
    }
  }
  const auto was_seen = [&](const Json& value) { return std::ranges::find(seen, value) != seen.end(); };
  const bool complete = in_order ? seen.size() == wanted.size() : std::ranges::all_of(wanted, was_seen);
  constexpr size_t most_shown = 40;
  seen.resize(std::min(seen.size(), most_shown));
  if (first_wrong != nullptr) {
    findings.blame(*first_wrong, fmt::format("{} was {}", path, compact(seen)));
  } else if (!selected.empty() && !complete) {
    findings.miss(fmt::format("{} was only {}", path, compact(seen)));
  }
}

// From start to start, so that a busy machine can only lengthen a gap.
void judge_gaps(const Json& least_gaps, const Selection& selected, Findings& findings) {
  const JsonArray gaps = as_list(least_gaps);
  if (selected.size() == 1) {
    findings.miss("there was only one, so no gap");
  }
  for (size_t i = 1; i < selected.size(); ++i) {
    const double gap = real(selected[i].fields(), "time_ms") - real(selected[i - 1].fields(), "time_ms");
    if (gap < gaps[std::min(i, gaps.size()) - 1].to_number<double>()) {
      findings.blame(*selected[i].record, fmt::format("gap {} was {:.0f} ms", i, gap));
    }
  }
}

void judge_agreement(const Check& check, const Selection& selected, const Selection& others, Findings& findings) {
  if (others.size() < selected.size()) {
    findings.miss(
        fmt::format("{} {} of the {}", there_were(others.size()), others.size(), check.counterpart->description()));
    return;
  }
  // Pairs are counted from the end, since a result follows from the last attempt.
  const size_t skipped = others.size() - selected.size();
  for (size_t i = 0; i < selected.size(); ++i) {
    size_t compared = 0;
    for (const auto& pair : members(check.source, "fields")) {
      const std::string ours = value_text(selected[i].fields(), pair.key());
      const std::string theirs = value_text(others[skipped + i].fields(), as_text(pair.value()));
      compared += ours.empty() ? 0 : 1;
      if (!ours.empty() && ours != theirs) {
        findings.blame(*selected[i].record,
                       fmt::format("{} is {}, against {}", std::string_view(pair.key()), ours, or_absent(theirs)));
      }
    }
    if (compared == 0) {
      findings.blame(*selected[i].record, "it has none of the fields");
    }
  }
}

void check_paths(const Json& source) {
  const auto check = [](const char* key, std::string_view path) {
    within(std::string("/") + key, [&] { check_field_path(path, event_field_names()); });
  };
  for (const Json& path : as_list(member(source, "same"))) {
    check("same", as_text(path));
  }
  for (const char* key : {"distinct", "values", "set", "fields"}) {
    for (const auto& field : members(source, key)) {
      check(key, field.key());
      check(key, as_text(field.value(), field.key()));
    }
  }
}

}  // namespace

Bounds::Bounds(const Json& source)
    : least(as_integer(source, integer(source, "min", 1))),
      most(as_integer(source, integer(source, "max", std::numeric_limits<int64_t>::max()))) {
  if (has(source, "min") && least > most) {
    throw ValueError("", fmt::format(R"("min" is {}, which is more than "max")", least));
  }
  least = std::min(least, most);
}

std::string Bounds::description() const {
  if (least == most) {
    return least == 0 ? "none" : fmt::format("exactly {}", least);
  }
  return is_capped() ? fmt::format("{} to {}", least, most) : fmt::format("at least {}", least);
}

Check::Check(const Json& check_source, ReadingContext& context)
    : source(check_source),
      name(text(source, "name")),
      every(context.pattern(source, "is")),
      none(context.pattern(source, "not")),
      some(context.pattern(source, "some")),
      count(member(source, "count")) {
  for (const Json& choice : items(source, "either")) {
    within(fmt::format("/either/{}", either.size()), [&] { either.emplace_back(choice, context); });
  }
  if (!either.empty()) {
    return;
  }
  selector = Selector(source, context);
  check_paths(source);
  if (has(source, "per_ms") && !has(member(source, "count"), "max")) {
    throw ValueError("/per_ms", R"(this needs a "count" with a "max")");
  }
  for (const auto& field : members(source, "distinct")) {
    within("/distinct", [&] { return Bounds(field.value()); });
  }
  if (has(source, "agrees")) {
    counterpart = within("/agrees", [&] { return Selector(member(source, "agrees"), context); });
  }
  const auto assertions = {"is", "not", "some", "count", "same", "distinct", "values", "set", "min_gap_ms", "agrees"};
  if (std::ranges::none_of(assertions, [&](const char* key) { return has(source, key); })) {
    throw ValueError("", fmt::format("this check asserts nothing; give it one of: {}", fmt::join(assertions, ", ")));
  }
}

std::string Check::expectation() const {
  std::vector<std::string> parts;
  for (const Check& choice : either) {
    parts.push_back(choice.expectation());
  }
  if (!parts.empty()) {
    return "either " + join(parts, "; or ");
  }
  if (has(source, "count")) {
    parts.push_back(count.description() +
                    (has(source, "per_ms") ? fmt::format(" in any {} ms", integer(source, "per_ms")) : ""));
  }
  static const std::vector<std::pair<const char*, const char*>> wording = {{"is", "each has"},
                                                                           {"not", "none has"},
                                                                           {"some", "one has"},
                                                                           {"same", "the same"},
                                                                           {"values", "in order"},
                                                                           {"distinct", "different values"},
                                                                           {"set", "these and no others"},
                                                                           {"min_gap_ms", "apart by at least (ms)"}};
  for (const auto& [key, words] : wording) {
    if (has(source, key)) {
      parts.push_back(fmt::format("{} {}", words, compact(member(source, key))));
    }
  }
  if (counterpart) {
    parts.push_back(fmt::format("{} agree with the {}", compact(member(source, "fields")), counterpart->description()));
  }
  return fmt::format("{}: {}", selector.description(), join(parts, ", "));
}

CheckResult Check::judge(const Evidence& evidence, Verdict on_failure) const {
  CheckResult result{.name = name, .verdict = on_failure, .expected = expectation()};
  bool every_choice_blames = true;
  for (const Check& choice : either) {
    const CheckResult tried = choice.judge(evidence, on_failure);
    if (tried.verdict == Verdict::pass) {
      return {.name = name, .expected = result.expected, .saw = tried.saw, .judged = tried.judged};
    }
    every_choice_blames = every_choice_blames && !tried.evidence.empty();
    result.saw += (result.saw.empty() ? "" : "; and ") + tried.saw;
    result.evidence.insert(result.evidence.end(), tried.evidence.begin(), tried.evidence.end());
  }
  if (!either.empty()) {
    result.evidence.resize(every_choice_blames ? result.evidence.size() : 0);
    return result;
  }

  const Selection selected = selector.select(evidence);
  Findings findings;
  findings.judged(std::max<size_t>(selected.size(), count.least == 0 ? 1 : 0));
  if (selector.window(evidence).first == std::numeric_limits<int64_t>::max()) {
    findings.miss("what they should come after never happened");
  }
  judge_count(*this, selected, findings);
  judge_patterns(*this, selected, findings);
  judge_sameness(*this, selected, findings);
  for (const auto& [key, in_order] : {std::pair("values", true), std::pair("set", false)}) {
    for (const auto& field : members(source, key)) {
      judge_values(field.key(), field.value().as_array(), in_order, selected, findings);
    }
  }
  if (has(source, "min_gap_ms")) {
    judge_gaps(member(source, "min_gap_ms"), selected, findings);
  }
  if (counterpart) {
    judge_agreement(*this, selected, counterpart->select(evidence), findings);
  }
  return findings.result(name, result.expected, on_failure);
}

}  // namespace rmqconform
