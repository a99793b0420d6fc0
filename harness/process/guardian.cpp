#include "harness/process/guardian.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <sstream>
#include <string_view>
#include <system_error>

namespace rmqconform {
namespace {

constexpr int cannot_run = 127;
constexpr int killed_by_signal = 128;
constexpr int lifeline_descriptor = 3;
constexpr std::array<int, 4> terminal_signals = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

// The guardian's command line. The program's own arguments come last.
enum Argument : std::uint8_t { name_argument, path_argument, folder_argument, group_argument, first_own_argument };
constexpr std::string_view guardian_name = "rmqconform-guardian";
constexpr std::string_view own_group = "own-group";

void kill_children() {
  std::error_code gone;
  for (const auto& process : std::filesystem::directory_iterator("/proc", gone)) {
    // "pid (name) state parent ...", where the name may hold anything.
    std::string stat;
    std::getline(std::ifstream(process.path() / "stat"), stat, '\0');
    char state = 0;
    pid_t parent = 0;
    std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent;
    if (parent == getpid()) {
      kill(std::stoi(stat), SIGKILL);
    }
  }
}

[[noreturn]] void become(char** arguments, char** environment) {
  for (const int signal : terminal_signals) {
    std::signal(signal, SIG_DFL);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  close(lifeline_descriptor);
  if (arguments[group_argument] == own_group) {
    setpgid(0, 0);
  }
  if (*arguments[folder_argument] == '\0' || chdir(arguments[folder_argument]) == 0) {
    execve(arguments[path_argument], arguments + first_own_argument, environment);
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

// Runs before `main`, so that each program that can start a guardian can also be one. glibc passes the arguments.
[[gnu::constructor(101)]] void guard_if_asked(int count, char** arguments, char** environment) {
  if (count <= first_own_argument || arguments[name_argument] != guardian_name) {
    return;
  }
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

  const pid_t child = fork();
  if (child == 0) {
    become(arguments, environment);
  }
  setpgid(0, 0);  // So that a kill aimed at our caller's group spares the one that cleans up.
  const int status = child < 0 ? cannot_run : watch(child);
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    kill_children();
    waitpid(-1, nullptr, 0);
  }
  _exit(status);
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

// A fork would stop every fake while it copies our page tables, and the guardian would keep a copy of our memory.
pid_t start_guarded(GuardedProgram program) {
  const bool shares_terminal = program.output < 0;
  program.arguments.insert(program.arguments.begin(), {std::string(guardian_name), program.path, program.folder,
                                                       std::string(shares_terminal ? "same-group" : own_group)});
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!shares_terminal) {
    posix_spawn_file_actions_adddup2(&actions, program.output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, program.output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  posix_spawn_file_actions_adddup2(&actions, program.lifeline, lifeline_descriptor);
  posix_spawn_file_actions_addclosefrom_np(&actions, lifeline_descriptor + 1);
  pid_t guardian = 0;
  const int error = posix_spawn(&guardian, "/proc/self/exe", &actions, nullptr, pointers_to(program.arguments).data(),
                                pointers_to(program.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot start " + program.path.string());
  }
  return guardian;
}

}  // namespace rmqconform
