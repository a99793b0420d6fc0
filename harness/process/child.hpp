#pragma once

#include <sys/types.h>

#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "harness/process/descriptor.hpp"

namespace rmqconform {

struct Launch {
  std::vector<std::string> command;
  std::filesystem::path folder;                                   // Ours if empty.
  std::map<std::string, std::optional<std::string>> environment;  // Changes to ours; no value removes a variable.
  bool shares_terminal = false;                                   // Otherwise it reads nothing, and we keep its output.
};

// Finds a program as the shell would.
std::optional<std::filesystem::path> find_program(const std::string& name);

// A program and everything that it starts. All of it ends when the program does, when this object goes, and when we
// are killed.
class Child {
 public:
  // Throws a UserError if there is no such program.
  explicit Child(const Launch& launch);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // The exit status, or 128 plus the signal, once it has ended.
  std::optional<int> wait_for(std::chrono::milliseconds limit);
  // Throws Interrupted.
  int wait();
  void kill();
  // At most the last `bytes` of its output, of which we keep a megabyte.
  std::string output(size_t bytes = std::string::npos) const;

 private:
  void collect(const Descriptor& output);

  pid_t guardian_ = 0;
  mutable std::mutex mutex_;
  std::condition_variable ended_;
  Descriptor lifeline_;
  std::optional<int> status_;
  std::string output_;
  std::thread collector_;
};

}  // namespace rmqconform
