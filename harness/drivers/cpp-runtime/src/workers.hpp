#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "connection.hpp"

namespace driver {

// Makes a call and returns the line that answers it, or null if the answer comes later.
using Job = std::function<Json()>;

// The threads that make one client's calls. A new thread starts only if all are busy. So calls that follow each other
// share a thread, as in an application, and a client's thread-local state works.
class Workers : public std::enable_shared_from_this<Workers> {
 public:
  explicit Workers(Connection& connection) : connection_(connection) {}

  void run(Job job);
  // From now on, a thread ends when it has nothing to do.
  void retire();

 private:
  void work();

  Connection& connection_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  size_t idle_ = 0;
  bool is_retired_ = false;
};

}  // namespace driver
