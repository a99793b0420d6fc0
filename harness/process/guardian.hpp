#pragma once

#include <sys/types.h>

namespace rmqconform {

// Everything is prepared before the fork, after which a threaded program may not allocate.
struct GuardedProgram {
  const char* path;
  char* const* arguments;
  char* const* environment;
  const char* folder;  // Or null.
  int output;          // Or -1 to share the terminal.
  int lifeline;        // The read end of a pipe whose write end only we hold.
};

// Forks a guardian, which starts the program and adopts its orphans. When the program ends or the lifeline closes, the
// guardian kills every descendant and exits with the program's status. A process group would miss daemons, and nothing
// inside our own process could act after SIGKILL.
pid_t start_guarded(const GuardedProgram& program);

}  // namespace rmqconform
