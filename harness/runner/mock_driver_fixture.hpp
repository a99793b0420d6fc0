#pragma once

#include <gmock/gmock.h>

#include <future>
#include <list>

#include "harness/checks/evidence_fixture.hpp"
#include "harness/runner/pool.hpp"

namespace rmqconform {

// A driver with no process. A test says what each call gives; all others return {}.
class MockDriver : public Driver {
 public:
  // Nothing leaves the call unanswered.
  MOCK_METHOD(std::optional<CallAnswer>, on_call, (const std::string& call, const std::string& body));
  MOCK_METHOD(void, answer, (int64_t callback, JsonObject outcome), (override));
  MOCK_METHOD(void, check_alive, (std::chrono::milliseconds patience), (override));
  MOCK_METHOD(std::optional<ProcessUsage>, usage, (), (const, override));
  MOCK_METHOD(void, ask_to_exit, (), (override));
  MOCK_METHOD(std::optional<int>, exit_status, (), (override));

  MockDriver() { ON_CALL(*this, on_call).WillByDefault(testing::Return(CallAnswer())); }

  const Hello& hello() const override { return hello_; }
  std::string add_client(std::function<void(const Callback&)> on_callback) override {
    const std::lock_guard lock(mutex_);
    latest_client_ = std::move(on_callback);
    return "c1";
  }
  void call(JsonObject request, std::function<void(const CallAnswer&)> on_answer) override {
    const auto bodies = values_at(request, "messages.body_base64").size() == 1
                            ? *from_base64(text(request["messages"].at(0), "body_base64"))
                            : "";
    if (const auto given = on_call(text(request, "call"), bodies)) {
      later([on_answer, given] { on_answer(*given); });
    }
  }
  void measure_lag() override {}
  const LagMeter& lag_meter() const override { return lag; }
  std::optional<Breakdown> breakdown() const override {
    const std::lock_guard lock(mutex_);
    return breakdown_;
  }
  std::string output(size_t /*most_bytes*/) const override { return "last words"; }
  void kill() override { break_down({"it was killed"}); }

  void break_down(Breakdown breakdown) {
    const std::lock_guard lock(mutex_);
    breakdown_ = std::move(breakdown);
  }
  void call_back(const Callback& callback) {
    later([this, callback] { latest_client_(callback); });
  }

  LagMeter lag;

 private:
  // Handlers run on another thread, as a real driver's do.
  void later(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    running_.push_back(std::async(std::launch::async, std::move(work)));
  }

  Hello hello_{"mock", "1", {"producer", "push", "send_async", "exit"}};
  mutable std::mutex mutex_;
  std::optional<Breakdown> breakdown_;
  std::function<void(const Callback&)> latest_client_;
  std::list<std::future<void>> running_;
};

class PoolTest : public testing::Test {
 protected:
  // Each gets the results in the order of the scenarios.
  std::vector<ScenarioResult> run(const std::vector<std::string>& sources, double time_scale = 1) {
    std::vector<Scenario> scenarios;
    for (const std::string& source : sources) {
      scenarios.emplace_back("s" + std::to_string(scenarios.size()), quoted_json(source));
    }
    std::vector<Trial> trials;
    for (const Scenario& scenario : scenarios) {
      trials.push_back({.scenario = &scenario, .is_accepted = is_accepted});
    }
    std::vector<ScenarioResult> results(trials.size());
    TrialPool pool({.client = starter(), .settings = {.time_scale = time_scale}});
    pool.run(trials, [&](size_t index, TrialOutcome outcome) { results[index] = std::move(outcome.result); });
    return results;
  }

  DriverStarter starter() {
    return [this](const std::shared_ptr<ScratchFolder>&) {
      auto driver = std::make_shared<testing::NiceMock<MockDriver>>();
      set_up(*driver, drivers_started++);
      return driver;
    };
  }

  // Called for each new driver, with its number from 0.
  std::function<void(MockDriver&, int)> set_up = [](MockDriver&, int) {};
  std::function<bool(ScenarioResult)> is_accepted;
  std::atomic<int> drivers_started = 0;
};

}  // namespace rmqconform
