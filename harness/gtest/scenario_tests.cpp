#include <algorithm>
#include <iostream>

#include "base/text.hpp"
#include "harness/runner/pool.hpp"
#include "harness/scenario/catalogue.hpp"
#include "harness/scenario/known_list.hpp"
#include "reports/terminal.hpp"
#include "rmqconform/gtest.hpp"

namespace rmqconform {
namespace {

// What the tests of one suite share.
struct RegisteredSuite {
  ScenarioSuite options;
  ScenarioSelection selection;
  std::optional<KnownFailures> known;
  std::optional<DriverProgram> built;

  const DriverProgram& program() {
    if (!built) {
      built = options.client.empty()
                  ? shell_driver(options.driver)
                  : build_driver(options.client, {}, [](const std::string& news) { std::cout << news << '\n'; });
    }
    return *built;
  }

  std::string reproduce(const Scenario& scenario) const {
    return "rmqconform run " + shell_quote(argument_for(scenario)) +
           (options.client.empty() ? " --driver " + shell_quote(options.driver)
                                   : " --client " + shell_quote(options.client)) +
           (options.seed == 0 ? "" : " --seed " + std::to_string(options.seed));
  }
};

class ScenarioTest : public testing::Test {
 public:
  ScenarioTest(std::shared_ptr<RegisteredSuite> suite, const Scenario& scenario)
      : suite_(std::move(suite)), scenario_(scenario) {}

 private:
  void TestBody() override {
    const ScenarioResult result = judge();
    const std::string story = result_line(result, false) + failure_details(result, false);
    if (result.verdict == Verdict::fail || result.verdict == Verdict::error) {
      complain(story);
    } else if (result.verdict == Verdict::warn) {
      std::cout << story;
    } else if (result.verdict != Verdict::pass && !HasFailure()) {  // CTest takes any word of a skip over a failure.
      GTEST_SKIP() << story;
    }
  }

  ScenarioResult judge() const {
    const ScenarioSuite& options = suite_->options;
    TrialPool pool(suite_->program(), {.seed = options.seed, .time_scale = options.time_scale}, 1);
    for (const std::string& capability : options.require) {
      if (!missing_capability(Json(capability), pool.hello().capabilities).empty()) {
        complain("the client lacks the required capability " + capability);
      }
    }
    ScenarioResult result = scenario_.blank_result();
    pool.run({{&scenario_}}, [&](size_t, TrialOutcome outcome) { result = std::move(outcome.result); });
    result.reproduce = suite_->reproduce(scenario_);
    if (const auto& known = suite_->known) {
      known->require_client(options.client.empty() ? pool.hello().client : client_name_in(options.client));
      known->apply(result);
      for (const std::string& stale : known->stale({result}, existing_ids(suite_->selection))) {
        complain(stale);
      }
    }
    return result;
  }

  void complain(const std::string& complaint) const { ADD_FAILURE_AT(scenario_.id.c_str(), -1) << complaint; }

  std::shared_ptr<RegisteredSuite> suite_;
  const Scenario& scenario_;
};

// CTest runs a test through --gtest_filter, where a name with "-" or ":" would select nothing, and so pass.
std::string test_name(std::string name) {
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '/'; }, '_');
  return name;
}

}  // namespace

void RegisterScenarios(const ScenarioSuite& suite) {
  if (suite.client.empty() == suite.driver.empty()) {
    throw UserError("the suite " + suite.name + " needs either a client or a driver");
  }
  const auto shared = std::make_shared<RegisteredSuite>(
      RegisteredSuite{suite, select_scenarios(suite.scenarios, suite.slow), read_known_failures(suite.known_failures)});
  if (shared->selection.scenarios.empty()) {
    throw UserError("the suite " + suite.name + " would have no tests, as all its scenarios are slow; set `slow`");
  }
  for (const Scenario& scenario : shared->selection.scenarios) {
    testing::RegisterTest(test_name(suite.name).c_str(), test_name(scenario.id).c_str(), nullptr, nullptr,
                          scenario.id.c_str(), 1, [shared, &scenario] { return new ScenarioTest(shared, scenario); });
  }
}

}  // namespace rmqconform
