#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <ostream>
#include <string>
#include <vector>

#include "rmqconform/fakes.hpp"

// GoogleTest and GoogleMock support for the fake cluster. docs/library.md is the guide.
namespace rmqconform {

// A fresh cluster for each test. After a failure it prints the journal and the message account.
class ClusterTest : public testing::Test {
 public:
  ~ClusterTest() override;

 protected:
  explicit ClusterTest(const JsonInput& description = {}, const FakeOptions& options = {})
      : cluster(description, options) {}

  FakeCluster cluster;
};

// Patterns are those of docs/reference/exchanges.md. One with an unknown field, operation or status throws, so that a
// typo cannot look like a missing call. The matchers are named as GoogleMock names its own.

// One call, for Each, ElementsAre and their like.
testing::Matcher<const Call&> Where(const JsonInput& pattern);

testing::Matcher<const Calls&> HasCall(const JsonInput& pattern);
testing::Matcher<const Calls&> HasCalls(const testing::Matcher<int>& count, const JsonInput& pattern);
// A call for each pattern, begun in this order. Others may lie between them.
testing::Matcher<const Calls&> HasInOrder(const std::vector<JsonInput>& patterns);
// There is a call, and all have one value in this field.
testing::Matcher<const Calls&> HaveSame(const std::string& field);
// The rule with this id acted on a call.
testing::Matcher<const Calls&> FaultFired(const std::string& id);

// Waits for the journal to match: ASSERT_TRUE(Eventually(cluster, HasCall(...))).
testing::AssertionResult Eventually(const FakeCluster& cluster, const testing::Matcher<const Calls&>& matcher,
                                    std::chrono::milliseconds limit = default_wait);

// Fails if the traffic proves that a message was lost, or with `strict` at any warning: EXPECT_TRUE(AccountHolds(...)).
testing::AssertionResult AccountHolds(const FakeCluster& cluster, bool strict = false);

// Otherwise GoogleTest would print them as it prints any container.
inline void PrintTo(const Calls& calls, std::ostream* out) {
  *out << calls;
}

// Each member is the option of `rmqconform run` with that name. Give either a client or a driver.
struct ScenarioSuite {
  std::string name = "Scenarios";
  std::string client = {};
  std::string driver = {};
  std::vector<std::string> scenarios = {};
  std::string known_failures = {};
  std::vector<std::string> require = {};
  bool slow = false;
  uint64_t seed = 0;
  double time_scale = 1;
  std::string server = {};  // "4.9" or "5.5".
};

// Adds a test for each scenario; call it from main(), before RUN_ALL_TESTS(). Throws at a bad selection or list. The
// driver is built and started only when a test runs, so listing the tests is quick.
void RegisterScenarios(const ScenarioSuite& suite);

}  // namespace rmqconform
