#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "harness/cli/commands.hpp"
#include "harness/process/descriptor.hpp"

namespace rmqconform::cli {

// For tests: a command that runs until it is stopped, in a child process.
class TestProcess {
 public:
  TestProcess(std::vector<std::string> arguments, const std::vector<std::string>& more) {
    arguments.insert(arguments.begin(), "rmqconform");
    arguments.insert(arguments.end(), more.begin(), more.end());
    std::vector<char*> pointers(arguments.size());
    std::ranges::transform(arguments, pointers.begin(), [](std::string& argument) { return argument.data(); });
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    std::array<int, 2> input{};
    EXPECT_EQ(pipe2(input.data(), O_CLOEXEC), 0);
    std::fflush(nullptr);
    child_ = fork();
    if (child_ == 0) {
      dup2(input[0], STDIN_FILENO);
      close(input[1]);
      dup2(ends[1], STDOUT_FILENO);
      dup2(ends[1], STDERR_FILENO);
      _exit(main(static_cast<int>(pointers.size()), pointers.data()));
    }
    close(ends[1]);
    close(input[0]);
    standard_input = Descriptor(input[1]);
    output_ = Descriptor(ends[0]);
    first_line = next_line();
  }
  ~TestProcess() { stop(SIGTERM); }
  TestProcess(const TestProcess&) = delete;
  TestProcess& operator=(const TestProcess&) = delete;

  // Of standard output and standard error together.
  std::string next_line() const {
    std::string line;
    for (char byte = 0; read(output_.get(), &byte, 1) == 1 && byte != '\n';) {
      line += byte;
    }
    return line;
  }

  // Returns the exit status. Signal 0 only waits.
  int stop(int signal) {
    int status = -1;
    if (const pid_t child = std::exchange(child_, 0); child > 0) {
      kill(child, signal);
      waitpid(child, &status, 0);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::string first_line;
  Descriptor standard_input;

 private:
  pid_t child_ = 0;
  Descriptor output_;
};

}  // namespace rmqconform::cli
