#include "harness/process/usage.hpp"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <string>

namespace rmqconform {

double ProcessUsage::longest_wait_ms(const ProcessUsage& earlier) const {
  double longest = 0;
  for (const auto& [id, times] : threads) {
    const auto before = earlier.threads.find(id);
    longest = std::max(longest, times.ready_ms - (before == earlier.threads.end() ? 0 : before->second.ready_ms));
  }
  return longest;
}

std::optional<ProcessUsage> read_usage(pid_t pid, std::string_view variable) {
  namespace fs = std::filesystem;
  constexpr double nanoseconds_per_ms = 1e6;
  const fs::path folder = fs::path("/proc") / std::to_string(pid);
  std::ifstream environment(folder / "environ");
  std::string entry;
  while (std::getline(environment, entry, '\0') && entry != variable) {
  }
  clockid_t clock = 0;
  timespec used{};
  if (entry != variable || clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) {
    return std::nullopt;
  }
  ProcessUsage usage{.cpu_ms = static_cast<double>(used.tv_sec) * 1000 +
                               static_cast<double>(used.tv_nsec) / nanoseconds_per_ms};
  // Threads and descriptors come and go while we read.
  std::error_code gone;
  for (fs::directory_iterator file(folder / "fd", gone); file != fs::directory_iterator(); file.increment(gone)) {
    ++usage.descriptors;
  }
  for (fs::directory_iterator task(folder / "task", gone); task != fs::directory_iterator(); task.increment(gone)) {
    double running_ns = 0;
    double ready_ns = 0;
    std::ifstream(task->path() / "schedstat") >> running_ns >> ready_ns;
    usage.threads[std::stoi(task->path().filename())] = {running_ns / nanoseconds_per_ms,
                                                         ready_ns / nanoseconds_per_ms};
  }
  return usage;
}

}  // namespace rmqconform
