#include <fmt/format.h>

#include <algorithm>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "harness/checks/invariants.hpp"

namespace rmqconform {
namespace {

bool is_origin(std::string_view figure) {
  return figure.starts_with(origin_prefix);
}

std::string part_of(const std::string& figure) {
  return figure.substr(is_origin(figure) ? origin_prefix.size() : 0);
}

// Leaked tasks also take threads and memory, so those say nothing of their own.
bool is_open_part(const LeakMeasure& measure, const std::string& figure) {
  return (is_origin(figure) || figure == "descriptors") && !matches_any(measure.known_leaks, part_of(figure));
}

// Returns the parts that leak for certain. Tasks that end by a timer can hide the growth of their origin.
std::vector<std::string> note_parts(const LeakMeasure& measure, Findings& findings) {
  std::vector<std::string> certain;
  for (const auto& [figure, at_last] : measure.last) {
    if (is_open_part(measure, figure) && at_last > (is_origin(figure) ? 1 : measure.first.at(figure))) {
      findings.add_part(part_of(figure), measure.grows(figure));
      certain.insert(certain.end(), measure.grows(figure) ? 1 : 0, part_of(figure));
    }
  }
  return certain;
}

}  // namespace

bool LeakMeasure::judges(const std::string& figure) const {
  return known_leaks.empty() ? !is_origin(figure) : is_open_part(*this, figure);
}

bool LeakMeasure::grows(const std::string& figure) const {
  return first.contains(figure) && middle.contains(figure) && last.contains(figure) &&
         std::min(middle.at(figure) - first.at(figure), last.at(figure) - middle.at(figure)) >= least_growth(figure);
}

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
           if (!judges(name) || !middle.contains(name) || !last.contains(name)) {
             return false;
           }
           const auto [lowest, highest] = std::minmax({at_first, middle.at(name), last.at(name)});
           return last.at(name) != middle.at(name) && highest - lowest >= least_growth(name);
         });
}

std::string LeakMeasure::growth() const {
  std::vector<std::string> grown;
  for (const auto& [name, at_first] : first) {
    if (judges(name) && grows(name)) {
      grown.push_back(fmt::format("{} grew from {} to {} to {}", name, at_first, middle.at(name), last.at(name)));
    }
  }
  return grown.empty() ? ""
                       : fmt::format("{}, with {} between the samples", join(grown, "; "), counted(rounds, "round"));
}

bool LeakMeasure::may_be_a_pool(const Usage& warm, int periods, bool has_open_clients) const {
  // The large thread pools belong to clients. What the whole process shares fills sooner, except for its heap.
  const bool count_grows = std::ranges::any_of(warm, [&](const auto& figure) {
    return figure.first != "heap_bytes" && judges(figure.first) && grows(figure.first);
  });
  const int most_periods = count_grows && !has_open_clients ? 4 : 8;
  const auto is_within_pools = [&](const auto& figure) {
    const int64_t most = figure.first == "heap_bytes" ? 16 << 20 : figure.first == "descriptors" ? 16 : 100;
    return !judges(figure.first) || !last.contains(figure.first) || last.at(figure.first) - figure.second <= most;
  };
  return periods < most_periods && !growth().empty() && std::ranges::all_of(warm, is_within_pools);
}

void find_leaks(const Evidence& evidence, Findings& findings) {
  for (const LeakMeasure& measure : evidence.measures.leaks) {
    findings.judged(static_cast<size_t>(
        std::ranges::count_if(measure.first, [&](const auto& figure) { return measure.judges(figure.first); })));
    if (const std::string growth = measure.growth(); !growth.empty()) {
      const std::vector<std::string> parts = note_parts(measure, findings);
      findings.blame(measure.seq, growth + (parts.empty() ? "" : "; it leaks " + join(parts, ", ")));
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
