#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <sstream>

#include "base/text.hpp"
#include "fakes/library/input.hpp"
#include "rmqconform/gtest.hpp"

namespace rmqconform {
namespace {

template <class Subject>
struct DescribedMatcher {
  using is_gtest_matcher = void;

  std::string claim;
  std::string denial;
  std::function<bool(const Subject&, std::ostream& explanation)> test;

  bool MatchAndExplain(const Subject& subject, std::ostream* explanation) const {
    std::ostream discarded(nullptr);
    return test(subject, explanation != nullptr ? *explanation : discarded);
  }
  void DescribeTo(std::ostream* out) const { *out << claim; }
  void DescribeNegationTo(std::ostream* out) const { *out << denial; }
};

std::string shown(const Pattern& pattern) {
  return pattern.empty() ? "{}" : printable(compact(pattern.source()));
}

// Says why each of the last few calls of the wanted operation is no match, since one of them was probably meant.
void explain_near_misses(const Pattern& pattern, const Calls& calls, std::ostream& explanation) {
  if (!explanation) {
    return;
  }
  const Json& operation = member(pattern.source(), "op");
  const Pattern same_operation = operation.is_null() ? Pattern() : Pattern(JsonObject{{"op", operation}});
  int left = 3;
  for (auto call = calls.rbegin(); call != calls.rend() && left > 0; ++call) {
    if (same_operation.matches(fields_of(*call)) && !pattern.matches(fields_of(*call))) {
      explanation << "; in #" << integer(fields_of(*call), "seq") << ", "
                  << printable(pattern.mismatch(fields_of(*call)));
      --left;
    }
  }
}

testing::Matcher<const Calls&> counting(const testing::Matcher<int>& count, const Pattern& pattern, std::string claim,
                                        std::string denial) {
  return DescribedMatcher<Calls>{
      std::move(claim), std::move(denial), [count, pattern](const Calls& calls, std::ostream& explanation) {
        const auto matches = [&](const Call& call) { return pattern.matches(fields_of(call)); };
        const auto found = static_cast<int>(std::ranges::count_if(calls, matches));
        const bool holds = count.Matches(found);
        if (found == 0) {
          explanation << "of which none matches";
        } else {
          explanation << "of which " << found << (found == 1 ? " matches: #" : " match, from #")
                      << integer(fields_of(*std::ranges::find_if(calls, matches)), "seq");
        }
        if (!holds) {
          explain_near_misses(pattern, calls, explanation);
        }
        return holds;
      }};
}

}  // namespace

ClusterTest::~ClusterTest() {
  try {
    if (HasFailure()) {
      std::cout << "The cluster saw " << cluster.journal() << cluster.account() << '\n';
    }
  } catch (const std::exception& error) {
    std::cout << error.what() << '\n';
  }
}

testing::Matcher<const Call&> Where(const JsonInput& pattern) {
  const Pattern wanted = pattern_from(pattern);
  return DescribedMatcher<Call>{"is a call where " + shown(wanted), "is not a call where " + shown(wanted),
                                [wanted](const Call& call, std::ostream& explanation) {
                                  const std::string mismatch = wanted.mismatch(fields_of(call));
                                  explanation << (mismatch.empty() ? "" : "in which " + printable(mismatch));
                                  return wanted.matches(fields_of(call));
                                }};
}

testing::Matcher<const Calls&> HasCall(const JsonInput& pattern) {
  const Pattern wanted = pattern_from(pattern);
  return counting(testing::Gt(0), wanted, "has a call where " + shown(wanted), "has no call where " + shown(wanted));
}

testing::Matcher<const Calls&> HasCalls(const testing::Matcher<int>& count, const JsonInput& pattern) {
  const Pattern wanted = pattern_from(pattern);
  const std::string subject = "has a number of calls where " + shown(wanted) + " that ";
  return counting(count, wanted, subject + testing::DescribeMatcher<int>(count),
                  subject + testing::DescribeMatcher<int>(count, true));
}

testing::Matcher<const Calls&> FaultFired(const std::string& id) {
  const std::string rule = "the rule " + printable(id) + " acted on";
  return counting(testing::Gt(0), Pattern(JsonObject{{"faults", id}}), "has a call that " + rule,
                  "has no call that " + rule);
}

testing::Matcher<const Calls&> HasInOrder(const std::vector<JsonInput>& patterns) {
  std::vector<Pattern> steps;
  std::vector<std::string> words;
  for (const JsonInput& pattern : patterns) {
    words.push_back(shown(steps.emplace_back(pattern_from(pattern))));
  }
  const std::string order = "a call where " + join(words, ", then one where ");
  return DescribedMatcher<Calls>{
      "has " + order, "does not have " + order, [steps](const Calls& calls, std::ostream& explanation) {
        auto next = calls.begin();
        for (const Pattern& step : steps) {
          const auto found =
              std::find_if(next, calls.end(), [&](const Call& call) { return step.matches(fields_of(call)); });
          if (found == calls.end()) {
            explanation << "of which none "
                        << (next == calls.begin() ? "" : fmt::format("after #{} ", integer(fields_of(next[-1]), "seq")))
                        << "matches " << shown(step);
            return false;
          }
          next = found + 1;
        }
        return true;
      }};
}

testing::Matcher<const Calls&> HaveSame(const std::string& field) {
  check_field_path(field);
  const auto value_in = [field](const Call& call) {
    std::vector<std::string> values;
    for (const Json* value : values_at(fields_of(call), field)) {
      values.push_back(compact(*value));
    }
    return join(values, ", ");
  };
  return DescribedMatcher<Calls>{"all have the same " + field, "do not all have the same " + field,
                                 [value_in](const Calls& calls, std::ostream& explanation) {
                                   const std::string first = calls.empty() ? "" : value_in(calls.front());
                                   for (const Call& call : calls) {
                                     const std::string value = value_in(call);
                                     if (value.empty() || value != first) {
                                       explanation << "of which #" << integer(fields_of(call), "seq") << " has "
                                                   << printable(value.empty() ? "none" : value + ", not " + first);
                                       return false;
                                     }
                                   }
                                   explanation << (calls.empty() ? "so there is nothing to compare" : "");
                                   return !calls.empty();
                                 }};
}

testing::AssertionResult AccountHolds(const FakeCluster& cluster, bool strict) {
  const MessageReport report = cluster.account(strict);
  return testing::AssertionResult(report.verdict != "fail") << report.text;
}

testing::AssertionResult Eventually(const FakeCluster& cluster, const testing::Matcher<const Calls&>& matcher,
                                    std::chrono::milliseconds limit) {
  const Calls calls = cluster.wait_until([&](const Calls& so_far) { return matcher.Matches(so_far); }, limit);
  testing::StringMatchResultListener explanation;
  const bool holds = matcher.MatchAndExplain(calls, &explanation);
  std::ostringstream message;
  message << (holds ? "got" : fmt::format("waited {} ms for", limit.count())) << " a journal that ";
  matcher.DescribeTo(&message);
  message << "\n  It has " << calls << "  " << explanation.str();
  return testing::AssertionResult(holds) << message.str();
}

}  // namespace rmqconform
