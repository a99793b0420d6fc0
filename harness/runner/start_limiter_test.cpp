#include "harness/runner/start_limiter.hpp"

#include <gmock/gmock.h>

#include <future>

namespace rmqconform {
namespace {

using namespace std::chrono_literals;

LagMeter::Duration no_lag() {
  return {};
}

TEST(StartLimiter, AFourthStartOnTheSharedDriverWaitsForAPlace) {
  StartLimiter start_limiter;
  std::vector starting = {start_limiter.on_shared_driver(no_lag), start_limiter.on_shared_driver(no_lag),
                          start_limiter.on_shared_driver(no_lag)};
  auto fourth = std::async(std::launch::async, [&] { return start_limiter.on_shared_driver(no_lag); });
  EXPECT_EQ(fourth.wait_for(200ms), std::future_status::timeout);
  EXPECT_NE(start_limiter.on_own_driver(), nullptr);
  starting.pop_back();
  EXPECT_NE(fourth.get(), nullptr);
}

TEST(StartLimiter, ACallerThatStopsWaitingLetsTheNextOneThrough) {
  StartLimiter start_limiter;
  std::vector starting = {start_limiter.on_own_driver(), start_limiter.on_own_driver()};
  const std::stop_source stop;
  auto third = std::async(std::launch::async, [&] { return start_limiter.on_own_driver(stop.get_token()); });
  EXPECT_EQ(third.wait_for(50ms), std::future_status::timeout);
  auto fourth = std::async(std::launch::async, [&] { return start_limiter.on_own_driver(); });
  stop.request_stop();
  EXPECT_EQ(third.get(), nullptr);
  starting.pop_back();
  EXPECT_NE(fourth.get(), nullptr);
}

TEST(StartLimiter, LagPutsOffTheNextStart) {
  StartLimiter start_limiter;
  const auto began = std::chrono::steady_clock::now();
  start_limiter.on_shared_driver(no_lag);
  start_limiter.on_shared_driver([] { return 100ms; });
  EXPECT_GE(std::chrono::steady_clock::now() - began, 300ms);
}

}  // namespace
}  // namespace rmqconform
