#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "reports/report.hpp"

// What every form of a report says in the same way. The text is raw: each form escapes it.
namespace rmqconform {

class Tally {
 public:
  Tally() = default;
  explicit Tally(const std::vector<ScenarioResult>& results);

  void add(Verdict verdict) { ++counts_.at(static_cast<size_t>(verdict)); }
  size_t of(Verdict verdict) const { return counts_.at(static_cast<size_t>(verdict)); }
  size_t total() const;
  size_t judged() const { return total() - of(Verdict::unsupported) - of(Verdict::error); }
  std::string to_string() const;  // "12 passed, 1 failed, 2 known failures"

 private:
  std::array<size_t, all_verdicts.size()> counts_{};
};

struct MessageCount {
  std::string_view key;
  int64_t MessageTotals::* field;
  std::string_view words;
  bool is_unsettled = true;
};
inline constexpr std::array<MessageCount, 7> message_counts = {
    {{"attempted", &MessageTotals::attempted, "attempted", false},
     {"stored", &MessageTotals::stored, "stored", false},
     {"never_stored", &MessageTotals::never_stored, "never stored"},
     {"stored_twice", &MessageTotals::stored_twice, "stored twice"},
     {"skipped", &MessageTotals::skipped, "skipped"},
     {"dead_lettered", &MessageTotals::dead_lettered, "dead-lettered"},
     {"waiting", &MessageTotals::waiting, "waiting"}}};
// "12 attempted, 9 stored, 3 never stored". A count of unsettled messages is left out if it is 0.
std::string message_counts_text(const MessageTotals& totals, bool only_unsettled = false);

// "name@version", followed in a merged report by what tells it from another run of that build.
std::string label_of(const ClientBuild& client);
inline constexpr std::string_view default_server = "5.5";
std::string server_of(const Report& report);
bool has_several_clients(const Report& report);
// Those whose results the report holds. A report that names no client stands under the name of its command.
std::vector<ClientBuild> judged_clients(const Report& report);
std::string client_label(const Report& report, const ScenarioResult& result);
std::string subject_of(const Report& report);  // "node@1.0.8", "node@1.0.8, shard 1/4" or "8 clients"
// "12 passed, 1 failed in 2.0 s", and what the message account could not settle where that matters.
std::string totals_text(const Report& report);
// The one result of a traffic report stands for the whole run. So it gets the run's verdict if that is worse than a
// pass, and loses a title that says that all is well.
void align_result_with_run(Report& report);
std::string_view area_of(std::string_view scenario_id);

// Whether the check stands for one of the scenario's steps.
bool is_step(std::string_view check_name);
// Whether a step failed, so that the later steps and checks had no chance to.
bool was_cut_short(const ScenarioResult& result);

std::string finding_of(const CheckResult& check);  // "name: expected this; saw that"
// One line on why the scenario did not pass.
std::string headline_of(const ScenarioResult& result);
// The report's own errors, and that nothing was judged if no other error explains it.
std::vector<std::string> run_errors(const Report& report);
// Scenario ids by reason.
std::map<std::string, std::vector<std::string>> unsupported_by_reason(const Report& report);

std::string with_link(const std::string& cause, const std::string& link);
std::string duration_text(int64_t duration_ms);
// Both cut between characters. `clipped` also says how much is left out.
std::string_view start_of(std::string_view source, size_t max_bytes);
std::string clipped(std::string_view source, size_t max_bytes);

}  // namespace rmqconform
