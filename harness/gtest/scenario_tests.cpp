#include <algorithm>
#include <iostream>

#include "base/text.hpp"
#include "harness/runner/run.hpp"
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

  RunRequest request_for(const Scenario& scenario) const {
    std::string command = "rmqconform run " + shell_quote(argument_for(scenario)) +
                          (options.client.empty() ? " --driver " + shell_quote(options.driver)
                                                  : " --client " + shell_quote(options.client)) +
                          (options.seed == 0 ? "" : " --seed " + std::to_string(options.seed)) +
                          (options.server.empty() ? "" : " --server " + options.server);
    return {.selection = {{scenario}},
            .existing_ids = existing_ids(selection),
            .client = {.client = options.client,
                       .driver_command = options.driver,
                       .settings = {.seed = options.seed,
                                    .time_scale = options.time_scale,
                                    .server = server_version_named(options.server)}},
            .known_failures = options.known_failures,
            .required = options.require,
            .reproduce = [command](const Scenario&) { return command; }};
  }
};

class ScenarioTest : public testing::Test {
 public:
  ScenarioTest(std::shared_ptr<RegisteredSuite> suite, const Scenario& scenario)
      : suite_(std::move(suite)), scenario_(scenario) {}

 private:
  void TestBody() override {
    Report report;
    run_scenarios(suite_->request_for(scenario_), report);
    std::ranges::for_each(report.failures, [&](const std::string& failure) { add_failure(failure); });
    const ScenarioResult& result = report.scenarios.at(0);
    const std::string details = result_line(result, false) + failure_details(result, false);
    if (result.verdict == Verdict::fail || result.verdict == Verdict::error) {
      add_failure(details);
    } else if (result.verdict == Verdict::warn) {
      std::cout << details;
    } else if (result.verdict != Verdict::pass && !HasFailure()) {  // CTest would report a skip, and not the failure.
      GTEST_SKIP() << details;
    }
  }

  void add_failure(const std::string& failure) const { ADD_FAILURE_AT(scenario_.id.c_str(), -1) << failure; }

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
  if (!suite.server.empty() && !server_version_named(suite.server)) {
    throw UserError("the server of the suite " + suite.name + " must be 4.9 or 5.5");
  }
  const auto shared =
      std::make_shared<RegisteredSuite>(RegisteredSuite{suite, select_scenarios(suite.scenarios, suite.slow)});
  read_known_failures(suite.known_failures);  // So that a bad list throws now.
  if (shared->selection.scenarios.empty()) {
    throw UserError("the suite " + suite.name + " would have no tests, as all its scenarios are slow; set `slow`");
  }
  for (const Scenario& scenario : shared->selection.scenarios) {
    testing::RegisterTest(test_name(suite.name).c_str(), test_name(scenario.id).c_str(), nullptr, nullptr,
                          scenario.id.c_str(), 1, [shared, &scenario] { return new ScenarioTest(shared, scenario); });
  }
}

}  // namespace rmqconform
