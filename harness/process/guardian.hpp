#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace rmqconform {

struct GuardedProgram {
  std::filesystem::path path;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::filesystem::path folder;  // Ours if empty.
  int output;                    // Or -1 to share the terminal.
  int lifeline;                  // The read end of a pipe whose write end only we hold.
};

// Starts a guardian, which starts the program and adopts its orphans. When the program ends or the lifeline closes, the
// guardian kills every descendant and exits with the program's status. A process group would miss daemons, and nothing
// inside our own process could act after SIGKILL. Throws std::system_error.
pid_t start_guarded(GuardedProgram program);

}  // namespace rmqconform
