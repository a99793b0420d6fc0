#include "reports/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "reports/summary.hpp"

namespace rmqconform {
namespace {

// A failure with no harm comes after those with one, but before the minor ones.
int rank_of(std::optional<Harm> harm) {
  return harm ? 2 * static_cast<int>(*harm) : (2 * static_cast<int>(Harm::minor)) - 1;
}

// The first line of the first thing seen, without the record that it quotes.
std::string_view first_observation(std::string_view saw) {
  saw = saw.substr(0, saw.find('\n'));
  size_t end = saw.find(" [");
  // A list of values starts with a digit or a quote, and a record with its operation.
  while (end != std::string_view::npos && end + 2 < saw.size() &&
         std::islower(static_cast<unsigned char>(saw[end + 2])) == 0) {
    end = saw.find(" [", end + 1);
  }
  return saw.substr(0, end);
}

// The start of a text, without the words that hold digits: ids, ports and times differ from run to run.
std::string steady_part(std::string_view source) {
  constexpr size_t most_words = 12;
  std::vector<std::string> words;
  for (const std::string_view word : split(source.substr(0, source.find('\n')), ' ')) {
    if (word.find_first_of("0123456789") == std::string_view::npos && words.size() < most_words) {
      words.emplace_back(word);
    }
  }
  return join(words, " ");
}

bool failed_at_first_step(const ScenarioResult& result) {
  const auto any = [&](auto test) { return std::ranges::any_of(result.checks, test); };
  return is_broken(result.verdict) && was_cut_short(result) &&
         !any([](const CheckResult& check) { return is_step(check.name) && check.verdict == Verdict::pass; });
}

// Whether the run used our list for the published client.
bool is_compared(const Report& report, const std::string& label) {
  const auto names_a_version = [&](const ClientBuild& client) {
    return (label.empty() || label == label_of(client)) && !client.published_version.empty();
  };
  const auto has_a_published_cause = [&](const ScenarioResult& result) {
    return result.client == label &&
           std::ranges::any_of(result.checks, [](const CheckResult& check) { return !check.published_cause.empty(); });
  };
  return std::ranges::any_of(judged_clients(report), names_a_version) ||
         std::ranges::any_of(report.scenarios, has_a_published_cause);
}

// Groups the results of one client.
class CauseFinder {
 public:
  CauseFinder(const Report& report, std::string client, std::vector<Cause>& causes)
      : report_(report), client_(std::move(client)), causes_(causes), is_compared_(is_compared(report, client_)) {}

  void add(std::vector<size_t> indexes) {
    take_failed_starts(indexes);
    for (const size_t index : indexes) {
      const ScenarioResult& result = report_.scenarios[index];
      if (result.verdict == Verdict::error) {
        const std::string reason = headline_of(result);
        file_under({"error", steady_part(reason)}, {.verdict = Verdict::error, .text = reason}, index);
      } else {
        add_checks(index);
      }
    }
  }

 private:
  using Key = std::pair<std::string, std::string>;

  void take_failed_starts(std::vector<size_t>& indexes) {
    constexpr size_t fewest = 3;
    constexpr size_t fewest_whatever_they_saw = 20;
    std::map<std::string, std::vector<size_t>> by_symptom;
    size_t failed = 0;
    size_t judged = 0;
    for (const size_t index : indexes) {
      const ScenarioResult& result = report_.scenarios[index];
      judged += is_judged(result.verdict) ? 1 : 0;
      if (failed_at_first_step(result)) {
        ++failed;
        by_symptom[steady_part(first_broken(result).saw)].push_back(index);
      }
    }
    // A few scenarios that were chosen because they fail at the start say nothing about the others.
    const bool all_are_listed = std::ranges::all_of(indexes, [&](size_t index) {
      const ScenarioResult& result = report_.scenarios[index];
      return !failed_at_first_step(result) || !first_broken(result).published_cause.empty() ||
             result.verdict == Verdict::known_failure;
    });
    if (failed < fewest || failed * 2 <= judged || all_are_listed) {
      return;
    }
    const std::vector<size_t>& commonest =
        std::ranges::max_element(by_symptom, {}, [](const auto& group) { return group.second.size(); })->second;
    // In a small run, the starts may fail for different reasons.
    if (commonest.size() * 2 <= judged && failed < fewest_whatever_they_saw) {
      return;
    }
    const size_t typical = commonest.front();
    const CheckResult& check = first_broken(report_.scenarios[typical]);
    Cause cause{.harm = check.harm,
                .novelty = is_compared_ ? Novelty::is_new : Novelty::not_compared,
                .is_failed_start = true,
                .client = client_,
                .text = fmt::format("{} (expected: {})", first_observation(check.saw), check.expected),
                .results = {typical}};
    // If hardly a start works, the other failures follow from that: some scenarios expect their start to fail.
    const bool explains_all = failed * 100 >= judged * 85;
    std::erase_if(indexes, [&](size_t index) {
      const ScenarioResult& result = report_.scenarios[index];
      const bool is_finding = is_broken(result.verdict) || result.verdict == Verdict::error;
      const bool is_explained = failed_at_first_step(result) || (explains_all && is_finding);
      if (is_explained && index != typical) {
        cause.results.push_back(index);
      }
      return is_explained;
    });
    causes_.push_back(std::move(cause));
  }

  static const CheckResult& first_broken(const ScenarioResult& result) {
    return *std::ranges::find_if(result.checks, is_broken, &CheckResult::verdict);
  }

  void add_checks(size_t index) {
    const ScenarioResult& result = report_.scenarios[index];
    const CheckResult* unlisted = nullptr;
    bool has_cause = !is_broken(result.verdict);
    for (const CheckResult& check : result.checks) {
      const bool is_known = check.verdict == Verdict::known_failure;
      const std::string& listed = is_known ? check.known_cause : check.published_cause;
      const bool is_fix = check.verdict == Verdict::pass && !listed.empty();
      if (!is_fix && (check.verdict != result.verdict || !is_broken(check.verdict))) {
        continue;
      }
      has_cause = has_cause || !is_fix;
      if (!listed.empty()) {
        const Novelty if_unpublished = is_compared_ ? Novelty::is_new : Novelty::not_compared;
        file_under({std::string(name_of(check.verdict)), listed},
                   {.verdict = check.verdict,
                    .harm = harm_of(result, check),
                    .novelty = check.published_cause.empty() ? if_unpublished : Novelty::published,
                    .text = listed,
                    .link = is_known ? check.known_link : check.published_link},
                   index);
      } else if (unlisted == nullptr || rank_of(harm_of(result, check)) < rank_of(harm_of(result, *unlisted))) {
        unlisted = &check;
      }
    }
    if (unlisted != nullptr) {
      add_unlisted(index, *unlisted);
    } else if (!has_cause) {
      file_under({"reason", steady_part(result.reason)},
                 {.verdict = result.verdict, .harm = result.harm, .text = result.reason}, index);
    }
  }

  // No list names the cause, so this is a guess. Two failures count as one if the same check fails in variants of one
  // scenario, or shows the same symptom.
  void add_unlisted(size_t index, const CheckResult& check) {
    const ScenarioResult& result = report_.scenarios[index];
    const std::string kind = fmt::format("{} {}", name_of(check.verdict), is_step(check.name) ? "step" : check.name);
    const std::string_view saw = first_observation(check.saw);
    const Key family = {"family " + kind, result.id.substr(0, result.id.find('/', area_of(result.id).size() + 1))};
    // Steps of all kinds time out in the same words, so only a client's own error tells them apart.
    const size_t error_at = saw.find("failed: ");
    Key symptom = {"symptom " + kind, steady_part(saw)};
    if (is_step(check.name)) {
      symptom = error_at == std::string_view::npos ? family : Key(symptom.first, steady_part(saw.substr(error_at)));
    }
    const size_t place =
        file_under(places_.contains(family) ? family : symptom,
                   {.verdict = check.verdict,
                    .harm = harm_of(result, check),
                    .novelty = is_compared_ ? Novelty::is_new : Novelty::not_compared,
                    .text = fmt::format("Expected: {}. Saw: {} ({})",
                                        result.title.empty() ? check.expected : result.title, saw, check.name)},
                   index);
    places_.try_emplace(family, place);
    places_.try_emplace(symptom, place);
  }

  size_t file_under(const Key& key, Cause example, size_t index) {
    const auto [place, is_first] = places_.try_emplace(key, causes_.size());
    example.client = client_;
    Cause& cause = is_first ? causes_.emplace_back(example) : causes_[place->second];
    if (std::ranges::find(cause.results, index) == cause.results.end()) {
      cause.results.push_back(index);
    }
    // The scenario with the worst harm stands for the cause.
    if (rank_of(example.harm) < rank_of(cause.harm)) {
      cause.harm = example.harm;
      cause.text = example.text;
      std::iter_swap(cause.results.begin(), std::ranges::find(cause.results, index));
    }
    return place->second;
  }

  const Report& report_;
  std::string client_;
  std::vector<Cause>& causes_;
  bool is_compared_;
  std::map<Key, size_t> places_;  // In `causes_`.
};

auto urgency_of(const Cause& cause) {
  constexpr std::array order = {Verdict::fail, Verdict::error, Verdict::known_failure, Verdict::pass};
  const bool is_warning = cause.verdict == Verdict::warn;
  const auto* kind = std::ranges::find(order, is_warning ? Verdict::fail : cause.verdict);
  return std::tuple(!cause.is_failed_start, kind - order.begin(), rank_of(cause.harm), is_warning,
                    cause.novelty == Novelty::published, -std::ssize(cause.results));
}

}  // namespace

std::optional<Harm> harm_of(const ScenarioResult& result, const CheckResult& check) {
  if (check.harm || !result.harm) {
    return check.harm;
  }
  return check.verdict == Verdict::warn ? Harm::minor : result.harm;
}

std::optional<Harm> harm_of(const ScenarioResult& result) {
  if (!is_broken(result.verdict)) {
    return std::nullopt;
  }
  std::optional<Harm> worst;
  for (const CheckResult& check : result.checks) {
    if (const std::optional<Harm> harm = harm_of(result, check); harm && check.verdict == result.verdict) {
      worst = std::min(*harm, worst.value_or(*harm));
    }
  }
  return worst ? worst : result.harm;
}

std::vector<Cause> causes_of(const Report& report) {
  std::map<std::string, std::vector<size_t>> by_client;
  for (size_t i = 0; i < report.scenarios.size(); ++i) {
    by_client[report.scenarios[i].client].push_back(i);
  }
  std::vector<Cause> causes;
  for (auto& [client, indexes] : by_client) {
    CauseFinder(report, client, causes).add(std::move(indexes));
  }
  std::ranges::stable_sort(causes, {}, urgency_of);
  return causes;
}

std::string heading_of(const Cause& cause) {
  if (cause.is_failed_start) {
    return "the client does not start";
  }
  switch (cause.verdict) {
    case Verdict::error:
      return "not judged";
    case Verdict::known_failure:
      return "known failures";
    case Verdict::pass:
      return "fixed";
    default:
      return std::string(cause.harm ? name_of(*cause.harm) : cause.verdict == Verdict::warn ? "warnings" : "failed");
  }
}

size_t scenario_count(const std::vector<const Cause*>& causes) {
  std::set<size_t> results;
  for (const Cause* cause : causes) {
    results.insert(cause->results.begin(), cause->results.end());
  }
  return results.size();
}

std::string comparison_text(const Report& report, const std::vector<Cause>& causes) {
  std::set<size_t> fresh;
  std::set<size_t> published;
  std::set<size_t> fixed;
  for (const Cause& cause : causes) {
    if (cause.novelty != Novelty::not_compared) {
      std::set<size_t>& results = cause.verdict == Verdict::pass     ? fixed
                                  : cause.novelty == Novelty::is_new ? fresh
                                                                     : published;
      results.insert(cause.results.begin(), cause.results.end());
    }
  }
  std::erase_if(published, [&](size_t index) { return fresh.contains(index); });
  std::erase_if(fixed, [&](size_t index) { return report.scenarios[index].verdict != Verdict::pass; });
  if (fresh.empty() && published.empty() && fixed.empty()) {
    return "";
  }
  const ClientBuild& client = report.client;
  return fmt::format("Compared with the published {}, by our list: {}, {} there too, {} fixed",
                     has_several_clients(report) ? "clients" : label_of({client.name, client.published_version}),
                     counted(fresh.size(), "new failure"), published.size(), fixed.size());
}

std::vector<std::string> failed_ids(const Report& report, const std::string& client_name) {
  const std::vector<ClientBuild> clients = judged_clients(report);
  std::set<std::string> labels;
  for (const ClientBuild& client : clients) {
    if (client.name == client_name) {
      labels.insert(label_of(client));
    }
  }
  std::set<std::string> ids;
  for (const ScenarioResult& result : report.scenarios) {
    const bool has_failed =
        result.verdict == Verdict::fail || result.verdict == Verdict::warn || result.verdict == Verdict::error;
    if (has_failed && (labels.empty() || result.client.empty() || labels.contains(result.client))) {
      ids.insert(result.id);
    }
  }
  return {ids.begin(), ids.end()};
}

}  // namespace rmqconform
