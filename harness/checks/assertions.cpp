#include "harness/checks/assertions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace rmqconform {
namespace {

// A field's values as text; empty if it has none. Header fields are text on the wire, so `bare` leaves quotes out.
std::string value_text(const Selected& one, const FieldPath& path, bool bare = false) {
  std::vector<std::string> values;
  for (const Json* value : path.values_in(one.fields())) {
    values.push_back(bare && value->is_string() ? std::string(as_text(*value)) : compact(*value));
  }
  return join(values, ",");
}

std::string or_absent(const std::string& value) {
  return value.empty() ? "absent" : value;
}

std::string there_were(size_t count) {
  return fmt::format("{} {}", count == 1 ? "there was" : "there were", count);
}

std::string listed_in_words(const JsonArray& values) {
  std::vector<std::string> words;
  for (const Json& value : values) {
    words.push_back(value.is_null() ? "absent" : compact(value));
  }
  return join(words, ", ");
}

struct AssertionWords {
  std::string operator()(const Count& count) const {
    return count.bounds.in_words() + (count.per_ms ? fmt::format(" in any {} ms", *count.per_ms) : "");
  }
  std::string operator()(const EveryMatches& every) const { return "in each, " + every.pattern.in_words(); }
  std::string operator()(const NoneMatches& none) const { return "none where " + none.pattern.in_words(); }
  std::string operator()(const SomeMatches& some) const { return "one where " + some.pattern.in_words(); }
  std::string operator()(const SameValue& same) const { return "all have the same " + same.path.text(); }
  std::string operator()(const DistinctValues& distinct) const {
    return fmt::format("{} different values of {}", distinct.bounds.in_words(), distinct.path.text());
  }
  std::string operator()(const ListedValues& listed) const {
    return fmt::format("{} is {}, {}", listed.path.text(), listed_in_words(listed.values),
                       listed.in_order ? "in this order" : "and nothing else");
  }
  std::string operator()(const LeastGaps& gaps) const {
    return fmt::format("at least {} ms apart", fmt::join(gaps.gaps_ms, " ms, then "));
  }
  std::string operator()(const Agreement& agreement) const {
    std::vector<std::string> pairs;
    for (const auto& [ours, theirs] : agreement.fields) {
      pairs.push_back(ours.text() == theirs.text() ? ours.text() : ours.text() + " (as " + theirs.text() + ")");
    }
    return fmt::format("the same {} as the {}", join(pairs, ", "), agreement.counterpart.description());
  }
};

struct AssertionJudge {
  const std::vector<Selected>& selected;
  const Records& records;
  Findings& findings;

  void operator()(const Count& count) const {
    const auto most = static_cast<size_t>(count.bounds.most);
    if (!selected.empty() && std::ssize(selected) < count.bounds.least) {
      findings.miss(fmt::format("{} only {}", selected.size() == 1 ? "there was" : "there were", selected.size()));
    }
    for (size_t index = most; index < selected.size(); ++index) {
      const double span = time_of(selected[index].fields()) - time_of(selected[index - most].fields());
      if (!count.per_ms || span < static_cast<double>(*count.per_ms)) {
        findings.blame(*selected[index].record, count.per_ms
                                                    ? fmt::format("{} within {:.0f} ms", there_were(most + 1), span)
                                                    : there_were(selected.size()));
        return;
      }
    }
  }

  void operator()(const EveryMatches& every) const {
    for (const Selected& one : selected) {
      if (!every.pattern.matches(one.fields())) {
        findings.blame(*one.record, every.pattern.mismatch(one.fields()));
      }
    }
  }

  void operator()(const NoneMatches& none) const {
    for (const Selected& one : selected) {
      if (none.pattern.matches(one.fields())) {
        findings.blame(*one.record, "in one, " + none.pattern.in_words());
      }
    }
  }

  void operator()(const SomeMatches& some) const {
    const auto matches = [&](const Selected& one) { return some.pattern.matches(one.fields()); };
    if (!selected.empty() && std::ranges::none_of(selected, matches)) {
      findings.miss(fmt::format("none of {} does; in the last, {}", selected.size(),
                                some.pattern.mismatch(selected.back().fields())));
    }
  }

  void operator()(const SameValue& same) const {
    for (const Selected& one : selected) {
      const std::string first = value_text(selected.front(), same.path);
      if (const std::string value = value_text(one, same.path); value.empty() || value != first) {
        findings.blame(*one.record,
                       fmt::format("{} is {}; the first had {}", same.path.text(), or_absent(value), or_absent(first)));
      }
    }
  }

  void operator()(const DistinctValues& distinct) const {
    std::set<std::string> seen;
    for (const Selected& one : selected) {
      const std::string value = value_text(one, distinct.path);
      if (!value.empty() && seen.insert(value).second && std::ssize(seen) > distinct.bounds.most) {
        findings.blame(*one.record, fmt::format("{} has one value too many, {}", distinct.path.text(), value));
      }
    }
    if (!selected.empty() && std::ssize(seen) < distinct.bounds.least) {
      findings.miss(
          fmt::format("{} was only ever {}", distinct.path.text(), or_absent(join({seen.begin(), seen.end()}, ", "))));
    }
  }

  void operator()(const ListedValues& listed) const {
    constexpr size_t most_shown = 40;
    const auto is_in = [](const JsonArray& list, const Json& value) {
      return std::ranges::any_of(list, [&](const Json& other) { return same_value(value, other); });
    };
    const Json absent;
    JsonArray seen;
    const Json* first_wrong = nullptr;
    for (const Selected& one : selected) {
      std::vector<const Json*> values = listed.path.values_in(one.fields());
      values.resize(std::max<size_t>(values.size(), 1), &absent);
      for (const Json* value : values) {
        const bool fits = listed.in_order
                              ? seen.size() < listed.values.size() && same_value(listed.values[seen.size()], *value)
                              : is_in(listed.values, *value);
        first_wrong = first_wrong == nullptr && !fits ? one.record : first_wrong;
        seen.push_back(*value);
      }
    }
    const bool is_complete =
        listed.in_order ? seen.size() == listed.values.size()
                        : std::ranges::all_of(listed.values, [&](const Json& one) { return is_in(seen, one); });
    seen.resize(std::min(seen.size(), most_shown));
    if (first_wrong != nullptr) {
      findings.blame(*first_wrong, fmt::format("{} was {}", listed.path.text(), compact(seen)));
    } else if (!selected.empty() && !is_complete) {
      findings.miss(fmt::format("{} was only {}", listed.path.text(), compact(seen)));
    }
  }

  // From start to start, so that a busy machine can only lengthen a gap.
  void operator()(const LeastGaps& gaps) const {
    if (selected.size() == 1) {
      findings.miss("there was only one, so no gap");
    }
    for (size_t index = 1; index < selected.size(); ++index) {
      const double gap = time_of(selected[index].fields()) - time_of(selected[index - 1].fields());
      if (gap < gaps.before(index)) {
        findings.blame(*selected[index].record, fmt::format("gap {} was {:.0f} ms", index, gap));
      }
    }
  }

  void operator()(const Agreement& agreement) const {
    const std::vector<Selected> others = agreement.counterpart.select(records);
    if (others.size() < selected.size()) {
      findings.miss(fmt::format("{} of the {}", there_were(others.size()), agreement.counterpart.description()));
      return;
    }
    // Pairs are counted from the end, since a result follows from the last attempt.
    const size_t skipped = others.size() - selected.size();
    for (size_t index = 0; index < selected.size(); ++index) {
      size_t compared = 0;
      for (const auto& [our_path, their_path] : agreement.fields) {
        const bool bare = our_path.is_raw() || their_path.is_raw();
        const std::string ours = value_text(selected[index], our_path, bare);
        const std::string theirs = value_text(others[skipped + index], their_path, bare);
        compared += ours.empty() ? 0 : 1;
        if (!ours.empty() && ours != theirs) {
          findings.blame(*selected[index].record,
                         fmt::format("{} is {}, against {}", our_path.text(), ours, or_absent(theirs)));
        }
      }
      if (compared == 0) {
        findings.blame(*selected[index].record, "it has none of the fields");
      }
    }
  }
};

}  // namespace

std::string Bounds::in_words() const {
  if (least == most) {
    return least == 0 ? "none" : fmt::format("exactly {}", least);
  }
  return is_capped() ? fmt::format("{} to {}", least, most) : fmt::format("at least {}", least);
}

std::string in_words(const Assertion& assertion) {
  return std::visit(AssertionWords(), assertion);
}

void judge_assertion(const Assertion& assertion, const std::vector<Selected>& selected, const Records& records,
                     Findings& findings) {
  std::visit(AssertionJudge{selected, records, findings}, assertion);
}

}  // namespace rmqconform
