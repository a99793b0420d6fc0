#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "connection.hpp"
#include "workers.hpp"

namespace driver {

// What all clients of the process share: the connection, the callbacks that wait, and the messages that have a ref.
class Harness {
 public:
  Harness(Driver driver, const std::string& address) : driver_(std::move(driver)), connection_(address) {}

  const Driver& driver() const { return driver_; }
  Connection& connection() { return connection_; }

  // Returns {"result"}, {"error"}, {"unsupported"} or {"driver_error"}. Returns null if `call` does.
  Json attempt(const std::function<Json()>& call) const;
  // The same, with the id.
  Json answer(const Json& id, const std::function<Json()>& call) const;

  // Writes a callback and runs the calls inside it until it has its answer. Returns null after stop().
  Json ask(Json callback);
  void take_answer(Json answer);
  // Throws a Fault if that callback does not wait.
  void run_inside(int64_t callback, Job job);
  void stop();

  // Returns the message's fields with its new ref.
  Json remember(const std::string& client, Received message);
  // Throws a Fault if no message has the ref.
  std::any referenced(const std::string& ref);
  void forget_messages(const std::string& client);

 private:
  struct OpenCallback {
    std::condition_variable changed;
    std::deque<Job> jobs;
    Json answer;
  };
  struct Remembered {
    std::string client;
    std::any object;
  };

  const Driver driver_;
  Connection connection_;
  std::mutex mutex_;
  std::map<int64_t, OpenCallback*> unanswered_;
  std::map<std::string, Remembered> messages_;
  int64_t last_id_ = 0;
  bool is_stopped_ = false;
};

}  // namespace driver
