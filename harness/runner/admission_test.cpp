#include "harness/runner/admission.hpp"

#include <gmock/gmock.h>

#include <future>

namespace rmqconform {
namespace {

using namespace std::chrono_literals;

LagMeter::Duration no_lag() {
  return {};
}

TEST(Admission, AFourthStartOnTheSharedDriverWaitsForAPlace) {
  Admission admission;
  std::vector starting = {admission.on_shared_driver(no_lag), admission.on_shared_driver(no_lag),
                          admission.on_shared_driver(no_lag)};
  auto fourth = std::async(std::launch::async, [&] { return admission.on_shared_driver(no_lag); });
  EXPECT_EQ(fourth.wait_for(200ms), std::future_status::timeout);
  EXPECT_NE(admission.on_own_driver(), nullptr);
  starting.pop_back();
  EXPECT_NE(fourth.get(), nullptr);
}

TEST(Admission, LagPutsOffTheNextStart) {
  Admission admission;
  const auto began = std::chrono::steady_clock::now();
  admission.on_shared_driver(no_lag);
  admission.on_shared_driver([] { return 100ms; });
  EXPECT_GE(std::chrono::steady_clock::now() - began, 300ms);
}

}  // namespace
}  // namespace rmqconform
