#include "fakes/faults/rule_index.hpp"

#include <gmock/gmock.h>

#include <random>

namespace rmqconform::faults {
namespace {

std::vector<uint64_t> candidates_for(const RuleIndex& index, const Json& record) {
  return index.candidates([fields = &record]() -> const Json& { return *fields; });
}

TEST(RuleIndex, LeavesFewOfManyPatternsThatShareAValue) {
  RuleIndex index;
  for (uint64_t number = 0; number < 1000; ++number) {
    index.add(number, Pattern(JsonObject{{"node", "broker-a"}, {"tag", std::to_string(number)}}));
  }
  EXPECT_THAT(candidates_for(index, JsonObject{{"node", "broker-a"}, {"tag", "700"}}), testing::ElementsAre(0, 700));
}

TEST(RuleIndex, NeverHidesAPatternThatMatches) {
  std::mt19937 random(3);
  const Json values = parse_json(R"(["a", "b", "", "1", 1, 1.0, 1.5, 0, -0.0, true, null, ["a", 1], {"not": "a"}])");
  const auto random_object = [&] {
    JsonObject object;
    for (const char* field : {"tag", "queue", "keys"}) {
      if (random() % 2 == 0) {
        object[field] = values.at(random() % values.get_array().size());
      }
    }
    return object;
  };
  const FieldTable untyped{"", {{"tag", FieldType::any}, {"queue", FieldType::any}, {"keys", FieldType::any}}};
  RuleIndex index;
  std::map<uint64_t, Pattern> patterns;
  for (uint64_t number = 0; number < 300; ++number) {
    index.add(number, patterns[number] = Pattern(random_object(), {{&untyped}}));
    if (const uint64_t doomed = random() % 300; patterns.erase(doomed) != 0) {
      index.remove(doomed);
    }
    const Json record = random_object();
    std::vector<uint64_t> matching;
    for (const auto& [kept, pattern] : patterns) {
      if (pattern.matches(record)) {
        matching.push_back(kept);
      }
    }
    std::vector<uint64_t> found = candidates_for(index, record);
    std::erase_if(found, [&](uint64_t candidate) { return !patterns.at(candidate).matches(record); });
    ASSERT_EQ(found, matching) << compact(record);
  }
}

}  // namespace
}  // namespace rmqconform::faults
