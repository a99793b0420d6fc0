#include "fakes/model/filter.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "fakes/model/refusal.hpp"

namespace rmqconform::model {
namespace {

Message message_with(std::initializer_list<std::pair<std::string_view, std::string_view>> properties) {
  Message message;
  for (const auto& [key, value] : properties) {
    message.properties.set(key, value);
  }
  return message;
}

// What the SQL tests expect of this message is what RocketMQ 5.5.1 did with it.
const Message sql_subject = message_with({{"TAGS", "red"},
                                          {"n", "5"},
                                          {"m", "10"},
                                          {"r", "1.5"},
                                          {"w", "word"},
                                          {"t", "true"},
                                          {"big", "5000000000"},
                                          {"q", "it's"}});

TEST(SqlFilter, MatchesWhatTheRealBrokerMatches) {
  for (const char* expression : {"n = 5",
                                 "n = '5'",
                                 "n > 4 and n < 6",
                                 "n >= 5.0",
                                 "r > 1.0",
                                 "n = 5 or r > 1",
                                 "none is null",
                                 "n is not null",
                                 "none = 1 or n = 5",
                                 "not (none = 1 and n = 6)",
                                 "n between 5 and 6",
                                 "n between -1 and 5",
                                 "TAGS in ('blue', 'red')",
                                 "TAGS not in ('blue')",
                                 "w contains 'or'",
                                 "w not contains 'x'",
                                 "not (none contains 'x')",
                                 "w startswith 'wo'",
                                 "t = true",
                                 "not t",
                                 "not w",
                                 "w = false",
                                 "big > 4000000000",
                                 "q = 'it''s'",
                                 "m > n",
                                 "n <> none",
                                 "1 = 1",
                                 "1.0 = 1",
                                 "n = 5 AND true",
                                 "n = 5 garbage",
                                 "n = /* c */ 5",
                                 "n = 5L",
                                 "5 = n",
                                 "4 < n",
                                 "1.0 < r",
                                 "r = 1.5",
                                 "r = 15e-1",
                                 "n > .5",
                                 "n = 5.0"}) {
    EXPECT_TRUE(Filter::sql(expression).matches(sql_subject)) << expression;
  }
}

TEST(SqlFilter, PassesOverWhatTheRealBrokerPassesOver) {
  for (const char* expression : {"n <> 5",
                                 "r > 1",
                                 "r > 1 or n = 5",
                                 "w > 1",
                                 "not (w > 1)",
                                 "none = 1",
                                 "not (none = 1)",
                                 "none <> 1",
                                 "n not between 5 and 6",
                                 "none not in ('a')",
                                 "none not contains 'x'",
                                 "w endswith 'wo'",
                                 "t",
                                 "big > 1",
                                 "w > n",
                                 "n = m",
                                 "n = none",
                                 "-n = -5",
                                 "N = 5",
                                 "n = 5 -- note\n and false",
                                 "n = 05",
                                 "m = 010",
                                 "not n = 5",
                                 "true = t"}) {
    EXPECT_FALSE(Filter::sql(expression).matches(sql_subject)) << expression;
  }
}

TEST(SqlFilter, RefusesWhatTheRealBrokerRefuses) {
  for (const char* expression :
       {"a >", "a = 1 and", "a = \"x\"", "a in (1,2)", "a > 'x'", "a between 3 and 1", "a = NULL", "a > true", "a != 1",
        "a startswith b", "5", "'a'", "1 in ('a')", "true = 1"}) {
    EXPECT_THROW(Filter::sql(expression), Refusal) << expression;
  }
}

TEST(SqlFilter, RefusesDeepNestingButTakesLongChains) {
  const auto repeated = [](std::string_view part, int times) {
    std::string all;
    for (int count = 0; count < times; ++count) {
      all += part;
    }
    return all;
  };
  for (const std::string& deep :
       {repeated("(", 100'000) + "a", repeated("not ", 100'000) + "a", "a" + repeated(" = b", 100'000)}) {
    EXPECT_THAT([&] { Filter::sql(deep); },
                testing::ThrowsMessage<Refusal>(testing::HasSubstr("nests deeper than 64")));
  }
  EXPECT_TRUE(Filter::sql(repeated("n = 4 or ", 2000) + "n = 5").matches(sql_subject));
}

TEST(SqlFilter, NestedRangesDoNotMultiply) {
  std::string expression = "n";
  for (int level = 0; level < 30; ++level) {
    expression = "-(" + expression + " between 1 and 9)";
  }
  EXPECT_TRUE(Filter::sql(expression + " is null").matches(sql_subject));
}

TEST(SqlFilter, ARangeIsItsTwoComparisons) {
  const auto outcomes = [](const std::string& expression) {
    return std::pair(Filter::sql(expression).matches(sql_subject),
                     Filter::sql("not (" + expression + ")").matches(sql_subject));
  };
  for (const char* subject : {"n", "r", "w", "none"}) {
    for (const char* low : {"m", "4", "5", "w", "none"}) {
      for (const char* high : {"r", "5", "6.5", "w", "none"}) {
        const std::string range = fmt::format(" between {} and {}", low, high);
        EXPECT_EQ(outcomes(subject + range), outcomes(fmt::format("{0} >= {1} and {0} <= {2}", subject, low, high)))
            << subject << range;
        EXPECT_EQ(outcomes(subject + (" not" + range)),
                  outcomes(fmt::format("{0} < {1} or {0} > {2}", subject, low, high)))
            << subject << range;
      }
    }
  }
}

TEST(SqlFilter, AnExpressionAndItsNegationNeverBothMatch) {
  const auto words = std::to_array<std::string_view>(
      {"n",  "w",   "none", "5",   "1.5", "'word'",  "true", "null",     "=", "<>", ">",
       "<=", "and", "or",   "not", "is",  "between", "in",   "contains", "-", ",",  "'"});
  std::mt19937 random(7);
  int matched = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string expression;
    for (auto count = 1 + random() % 4; count > 0; --count) {
      expression.append(words.at(random() % words.size())).append(" ");
    }
    try {
      const bool matches = Filter::sql("(" + expression + ")").matches(sql_subject);
      matched += matches ? 1 : 0;
      EXPECT_FALSE(matches && Filter::sql("not (" + expression + ")").matches(sql_subject)) << expression;
    } catch (const Refusal& refused) {
      EXPECT_EQ(refused.code(), Code::subscription_parse_failed);
    }
  }
  EXPECT_GT(matched, 20);
}

TEST(TagFilter, TakesAnyListedTagAndNoUntaggedMessage) {
  const Filter filter = Filter::tags(" red ||blue|| ");
  EXPECT_TRUE(filter.matches(message_with({{"TAGS", "red"}})));
  EXPECT_TRUE(filter.matches_exactly(message_with({{"TAGS", "blue"}})));
  EXPECT_FALSE(filter.matches(message_with({{"TAGS", "green"}})));
  EXPECT_FALSE(filter.matches(message_with({})));
  EXPECT_TRUE(Filter::tags("*").matches(message_with({})));
  EXPECT_THROW(Filter::tags("||"), Refusal);
}

TEST(TagFilter, LetsAHashCollisionThroughAsABrokerDoes) {
  const Message other = message_with({{"TAGS", "BB"}});
  EXPECT_TRUE(Filter::tags("Aa").matches(other));
  EXPECT_FALSE(Filter::tags("Aa").matches_exactly(other));
  EXPECT_EQ(java_hash("\xF0\x9F\x98\x80"), 0xD83D * 31 + 0xDE00);
}

}  // namespace
}  // namespace rmqconform::model
