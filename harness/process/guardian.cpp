#include "harness/process/guardian.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <string_view>

namespace rmqconform {
namespace {

constexpr int cannot_run = 127;
constexpr int killed_by_signal = 128;
constexpr int lifeline_descriptor = 3;
constexpr std::array<int, 4> terminal_signals = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

pid_t number_at(std::string_view digits) {
  pid_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

pid_t parent_of(int processes, const char* pid) {
  const int folder = openat(processes, pid, O_RDONLY | O_DIRECTORY);
  const int file = openat(folder, "stat", O_RDONLY);
  std::array<char, 256> buffer{};
  const ssize_t size = read(file, buffer.data(), buffer.size());
  close(file);
  close(folder);
  // "pid (name) state parent ...", where the name may hold anything.
  const std::string_view stat(buffer.data(), static_cast<size_t>(size > 0 ? size : 0));
  const size_t name_end = stat.rfind(") ");
  return name_end != std::string_view::npos && name_end + 4 < stat.size() ? number_at(stat.substr(name_end + 4)) : 0;
}

void kill_children() {
  const int processes = open("/proc", O_RDONLY | O_DIRECTORY);
  alignas(dirent64) std::array<char, 8192> buffer{};
  for (ssize_t size = 0; (size = getdents64(processes, buffer.data(), buffer.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      if (const pid_t pid = number_at(entry->d_name); pid > 0 && parent_of(processes, entry->d_name) == getpid()) {
        kill(pid, SIGKILL);
      }
      at += entry->d_reclen;
    }
  }
  close(processes);
}

[[noreturn]] void become(const GuardedProgram& program) {
  for (const int signal : terminal_signals) {
    std::signal(signal, SIG_DFL);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  close(lifeline_descriptor);
  if (program.output >= 0) {
    setpgid(0, 0);
  }
  if (program.folder == nullptr || chdir(program.folder) == 0) {
    execve(program.path, program.arguments, program.environment);
  }
  constexpr std::string_view failure = "rmqconform: the program could not be started\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, failure.data(), failure.size());
  _exit(cannot_run);
}

// Returns when the program has ended or the lifeline has closed.
int watch(pid_t program) {
  sigset_t none;
  sigemptyset(&none);
  for (pollfd lifeline{lifeline_descriptor, POLLIN, 0}; lifeline.revents == 0; ppoll(&lifeline, 1, nullptr, &none)) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == program) {
        return WIFEXITED(status) ? WEXITSTATUS(status) : killed_by_signal + WTERMSIG(status);
      }
    }
  }
  return killed_by_signal + SIGKILL;
}

[[noreturn]] void guard(const GuardedProgram& program) {
  if (program.output >= 0) {
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(program.output, STDOUT_FILENO);
    dup2(program.output, STDERR_FILENO);
  }
  dup2(program.lifeline, lifeline_descriptor);
  closefrom(lifeline_descriptor + 1);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (const int signal : terminal_signals) {
    std::signal(signal, SIG_IGN);
  }
  // Blocked except inside ppoll, so that an exit cannot slip in before the wait.
  std::signal(SIGCHLD, [](int) {});
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_ended, nullptr);

  const pid_t child = _Fork();
  if (child == 0) {
    become(program);
  }
  setpgid(0, 0);  // So that a kill aimed at our caller's group spares the one that cleans up.
  const int status = child < 0 ? cannot_run : watch(child);
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    kill_children();
    waitpid(-1, nullptr, 0);
  }
  _exit(status);
}

}  // namespace

pid_t start_guarded(const GuardedProgram& program) {
  const pid_t guardian = fork();
  if (guardian == 0) {
    guard(program);
  }
  return guardian;
}

}  // namespace rmqconform
