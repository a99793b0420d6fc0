#include <fmt/format.h>

#include <algorithm>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "harness/checks/invariants.hpp"

namespace rmqconform {

int64_t LeakMeasure::least_growth(const std::string& figure) const {
  // A leak is at least one object for each round or request. Pools and caches fill more slowly, or stop.
  constexpr int64_t least_heap_growth = 192 << 10;
  constexpr int64_t least_bytes_per_request = 48;
  return figure == "heap_bytes" ? std::max(least_heap_growth, least_bytes_per_request * requests)
                                : std::max<int64_t>(3, (rounds + 1) / 2);
}

bool LeakMeasure::is_in_doubt() const {
  return growth().empty() && std::ranges::any_of(first, [&](const auto& figure) {
           const auto& [name, at_first] = figure;
           if (!middle.contains(name) || !last.contains(name)) {
             return false;
           }
           const auto [lowest, highest] = std::minmax({at_first, middle.at(name), last.at(name)});
           return last.at(name) != middle.at(name) && highest - lowest >= least_growth(name);
         });
}

std::string LeakMeasure::growth() const {
  std::vector<std::string> grown;
  for (const auto& [name, at_first] : first) {
    if (!middle.contains(name) || !last.contains(name)) {
      continue;
    }
    const int64_t least = least_growth(name);
    if (middle.at(name) - at_first >= least && last.at(name) - middle.at(name) >= least) {
      grown.push_back(fmt::format("{} grew from {} to {} to {}", name, at_first, middle.at(name), last.at(name)));
    }
  }
  return grown.empty() ? ""
                       : fmt::format("{}, with {} between the samples", join(grown, "; "), counted(rounds, "round"));
}

bool LeakMeasure::may_be_a_pool(const Usage& warm) const {
  const auto is_within_pools = [&](const auto& figure) {
    const int64_t most = figure.first == "heap_bytes" ? 16 << 20 : figure.first == "descriptors" ? 16 : 100;
    return !last.contains(figure.first) || last.at(figure.first) - figure.second <= most;
  };
  return !growth().empty() && std::ranges::all_of(warm, is_within_pools);
}

void find_leaks(const Evidence& evidence, Findings& findings) {
  for (const LeakMeasure& measure : evidence.measures.leaks) {
    findings.judged(measure.first.size());
    if (const std::string growth = measure.growth(); !growth.empty()) {
      findings.blame(measure.seq, growth);
    }
  }
}

void find_spinning(const Evidence& evidence, Findings& findings) {
  for (const IdleMeasure& measure : evidence.measures.idle) {
    findings.judged();
    if (measure.spins()) {
      findings.blame(measure.seq,
                     fmt::format("the process used {:.0f}% of a core with nothing to do", measure.cpu_percent));
    }
  }
}

void find_bad_exits(const Evidence& evidence, Findings& findings) {
  for (const ExitMeasure& measure : evidence.measures.exits) {
    findings.judged();
    if (measure.status != 0) {
      findings.blame(measure.seq, measure.status ? fmt::format("it ended with status {}", *measure.status)
                                                 : "it did not end " + measure.limit);
    }
  }
}

void find_unprocessed_messages(const Evidence& evidence, Findings& findings) {
  constexpr size_t most_named = 3;
  for (const ProgressMeasure& measure : evidence.measures.progress) {
    findings.judged(measure.due);
    if (!measure.missing.empty()) {
      const auto named = std::span(measure.missing).first(std::min(measure.missing.size(), most_named));
      findings.blame(measure.seq,
                     fmt::format("{} of {} not processed {} after the faults stopped: {}", measure.missing.size(),
                                 counted(measure.due, "message"), measure.limit, fmt::join(named, ", ")));
    }
  }
}

}  // namespace rmqconform
