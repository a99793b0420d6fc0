#include "reports/run_lists.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace rmqconform {

void RunLists::begin(Report& report) {
  std::vector<std::string> named;
  const auto require_capabilities = [&](const KnownFailures& list, const std::string& holder) {
    std::vector<std::string> lost = list.lost_capabilities(report.client);
    std::erase_if(lost, [&](const std::string& name) { return std::ranges::count(named, name) > 0; });
    if (!lost.empty()) {
      report.failures.push_back(fmt::format("the client has lost the {} {}, which {}",
                                            lost.size() == 1 ? "capability" : "capabilities", join(lost, ", "),
                                            holder));
    }
    named = std::move(lost);
  };
  if (published_) {
    published_->use_for(report);
    report.client.published_version = published_->version();
    require_capabilities(*published_,
                         fmt::format("the published {} {} has", report.client.name, published_->version()));
  }
  if (accepted_) {
    accepted_->use_for(report);
    require_capabilities(*accepted_, accepted_->document().name() + " records");
  }
}

void RunLists::apply(ScenarioResult& result) const {
  if (published_) {
    published_->mark_published(result);
  }
  if (accepted_) {
    accepted_->apply(result);
  }
}

bool RunLists::has_entry_for(std::string_view scenario_id) const {
  return (accepted_ && accepted_->has_entry_for(scenario_id)) || (published_ && published_->has_entry_for(scenario_id));
}

void RunLists::finish(Report& report, const std::vector<std::string>& existing_ids) const {
  if (accepted_) {
    std::ranges::move(accepted_->stale(report.scenarios, existing_ids), std::back_inserter(report.failures));
  }
}

}  // namespace rmqconform
