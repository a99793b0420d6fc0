#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

namespace rmqconform {

// What /proc says about a running process.
struct ProcessUsage {
  struct ThreadTimes {
    double running_ms = 0;
    double ready_ms = 0;  // It could have run, but had no processor.
  };

  int64_t descriptors = 0;
  double cpu_ms = 0;
  std::map<pid_t, ThreadTimes> threads;

  // The longest that one thread has waited for a processor since then.
  double longest_wait_ms(const ProcessUsage& earlier) const;
};

// Nothing unless the process has this NAME=VALUE in its environment. A driver in a container reports an id that means
// another process here.
std::optional<ProcessUsage> read_usage(pid_t pid, std::string_view variable);

}  // namespace rmqconform
