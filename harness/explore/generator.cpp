#include "harness/explore/generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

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
    plan_process_tests();
  }
}

// First each family with all its roles, so that a short search sees every one. Then each role alone, in which a
// smaller leak shows.
void Generator::plan_process_tests() {
  std::vector<PlannedTest> alone;
  for (const ProcessTest& test : process_tests(Draft(random_, capabilities_, faults_))) {
    // A role with a listed bug stays apart, since its stall may end the test, and its leak hides the heap.
    std::map<std::pair<bool, bool>, PlannedTest> groups;
    for (const Role& role :
         test.uses_a_core == (stream_ == Stream::heavy_process_tests) ? test.roles : std::vector<Role>()) {
      PlannedTest single{test};
      single.test.roles = {role};
      // Copies would look like members of one group.
      single.test.copies = 1;
      const Features features(Scenario("", write(single)), capabilities_);
      single.test.copies = test.copies;
      single.waived = known_.invariants_broken_by(features);
      single.known_leaks = test.check == "no-leak" ? known_.leaks_of(features) : std::set<std::string>();
      if (!single.known_leaks.empty()) {
        single.waived.erase("no-leak");
      }
      if (single.waived.contains(std::string(test.check))) {
        continue;
      }
      alone.push_back(single);
      const auto [group, is_new] =
          groups.try_emplace({known_.would_stop(features), !single.known_leaks.empty()}, single);
      if (!is_new) {
        group->second.test.roles.push_back(role);
        group->second.waived.merge(single.waived);
        group->second.known_leaks.merge(single.known_leaks);
      }
    }
    std::ranges::copy(std::views::values(groups), std::back_inserter(tests_));
  }
  first_pass_ = tests_.size();
  random_.shuffle(alone);
  tests_.insert(tests_.end(), alone.begin(), alone.end());
}

Json Generator::write(const PlannedTest& planned) {
  RoleDrafts drafts(Draft(random_, capabilities_, faults_), planned.test.roles, planned.test.copies);
  drafts.known_leaks = planned.known_leaks;
  planned.test.write(drafts);
  Json source = drafts.finish();
  source.as_object()["isolated"] = true;
  return source;
}

Scenario Generator::draw_history() {
  constexpr int most_draws = 30;
  for (int draws = 1;; ++draws) {
    Draft draft(random_, capabilities_, faults_);
    write_history(draft);
    if (Scenario scenario("", draft.finish());
        draws == most_draws || !known_.would_stop(Features(scenario, capabilities_))) {
      return scenario;
    }
  }
}

std::optional<Scenario> Generator::next() {
  const Draft empty(random_, capabilities_, faults_);
  if (stream_ == Stream::histories ? empty.consumer_kinds().empty() && !empty.can("producer") : tests_.empty()) {
    return std::nullopt;
  }
  const PlannedTest* planned = tests_.empty() ? nullptr : &tests_[count_ % tests_.size()];
  Scenario scenario = planned != nullptr ? Scenario("", write(*planned)) : draw_history();
  scenario.id = fmt::format("seed-{}/{}-{}", seed_, planned != nullptr ? planned->test.family : "history", ++count_);
  for (const std::string& name :
       planned != nullptr ? planned->waived : known_.invariants_broken_by(Features(scenario, capabilities_))) {
    scenario.source.as_object().emplace("waive", JsonObject()).first->value().as_object()[name] =
        "The client has a known failure of this check.";
  }
  return with_recovery_limits(scenario, capabilities_);
}

}  // namespace rmqconform::explore
