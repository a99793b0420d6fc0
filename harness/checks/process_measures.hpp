#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the steps `idle_ms`, `loop`, `exit` and `settle` measure. Each has the `seq` of the event that shows it.
namespace rmqconform {

struct IdleMeasure {
  int64_t seq = 0;
  double cpu_percent = 0;  // Of one core, in the quietest of the periods that were measured.

  // An idle client with short timers uses 1 to 4 per cent, and a busy loop 100.
  bool spins() const { return cpu_percent > 15; }
};

// "threads", "tasks", "descriptors" and "heap_bytes", as far as they are known. The tasks of each origin are also
// there, under `origin_prefix` and the origin.
using Usage = std::map<std::string, int64_t>;
constexpr std::string_view origin_prefix = "tasks from ";

// Three samples: after the warm-up, and after each of two equal numbers of rounds.
struct LeakMeasure {
  int64_t seq = 0;
  Usage first;
  Usage middle;
  Usage last;
  int64_t rounds = 0;                    // Between two samples.
  int64_t requests = 0;                  // Likewise.
  std::vector<std::string> known_leaks;  // Globs of the parts to leave out.

  // A known leak raises every total. Only the descriptors and the origins of tasks can then show another.
  bool judges(const std::string& figure) const;
  bool grows(const std::string& figure) const;

  // Says what grew steadily; empty if all levelled off.
  std::string growth() const;
  // Whether the samples differ by enough to hide a leak.
  bool is_in_doubt() const;
  int64_t least_growth(const std::string& figure) const;  // In one period.
  // Whether something grows, but in the `periods` since `warm` by no more than a client's pools and caches hold.
  bool may_be_a_pool(const Usage& warm, int periods, bool has_open_clients) const;
};

struct ExitMeasure {
  int64_t seq = 0;
  std::optional<int> status;  // Nothing if it kept running.
  std::string limit;          // "within 15 s"
};

struct ProgressMeasure {
  int64_t seq = 0;
  size_t due = 0;                    // Messages that a group had to process.
  std::vector<std::string> missing;  // Each says which message a group did not process.
  std::string limit;
  // In a bulk run, where no event shows the order.
  bool is_ordered = false;
  std::string disorder;
};

struct ProcessMeasures {
  std::vector<IdleMeasure> idle;
  std::vector<LeakMeasure> leaks;
  std::vector<ExitMeasure> exits;
  std::vector<ProgressMeasure> progress;
};

}  // namespace rmqconform
