#include "harness/explore/generator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/explore/histories.hpp"
#include "harness/explore/recovery_limits.hpp"

namespace rmqconform::explore {

Generator::Generator(Stream stream, uint64_t seed, std::vector<std::string> capabilities, const KnownCauses& known)
    : stream_(stream),
      seed_(seed),
      capabilities_(std::move(capabilities)),
      known_(known),
      random_(Random(seed).next() + static_cast<uint64_t>(stream)),
      faults_(possible_faults(std::ranges::count(capabilities_, "grpc") > 0 ? wire::Protocol::grpc
                                                                            : wire::Protocol::remoting)) {
  if (stream != Stream::histories) {
    tests_ = process_tests(Draft(random_, capabilities_, faults_));
    std::erase_if(tests_,
                  [&](const ProcessTest& test) { return test.uses_a_core != (stream == Stream::heavy_process_tests); });
    random_.shuffle(tests_);
    // The longest come first, so that a short search sees them end.
    std::ranges::stable_partition(tests_, [](const ProcessTest& test) { return test.family.ends_with("starts"); });
  }
}

Scenario Generator::draw(const std::string& id) {
  Draft draft(random_, capabilities_, faults_);
  tests_.empty() ? write_history(draft) : tests_[count_ % tests_.size()].write(draft);
  return {id, draft.finish()};
}

std::optional<Scenario> Generator::next() {
  constexpr int most_draws = 30;
  const Draft empty(random_, capabilities_, faults_);
  if (stream_ == Stream::histories ? empty.consumer_kinds().empty() && !empty.can("producer") : tests_.empty()) {
    return std::nullopt;
  }
  const std::string id = fmt::format("seed-{}/{}-{}", seed_,
                                     tests_.empty() ? "history" : tests_[count_ % tests_.size()].family, count_ + 1);
  Scenario scenario = draw(id);
  for (int draws = 1; draws < most_draws && known_.would_stop(Features(scenario, capabilities_)); ++draws) {
    scenario = draw(id);
  }
  ++count_;
  scenario = with_recovery_limits(scenario, capabilities_);
  const std::vector<std::string> waived = known_.invariants_broken_by(Features(scenario, capabilities_));
  if (waived.empty()) {
    return scenario;
  }
  JsonObject& reasons = scenario.source.as_object()["waive"].emplace_object();
  std::ranges::for_each(
      waived, [&](const std::string& name) { reasons[name] = "The client has a known failure of this check."; });
  return Scenario(id, scenario.source);
}

}  // namespace rmqconform::explore
