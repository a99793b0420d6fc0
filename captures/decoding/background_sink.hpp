#pragma once

#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "captures/decoding/reader.hpp"

namespace rmqconform::captures {

// Passes exchanges to a sink in order, on another thread, so that reading goes on meanwhile. The sink sees each
// Connection as it was at add(), and its exception comes out of a later add() or finish().
class BackgroundSink {
 public:
  explicit BackgroundSink(std::function<void(const Exchange&)> sink) : sink_(std::move(sink)) {}

  void add(Exchange exchange);
  // Runs `task` on the other thread too, before the sink gets any later exchange.
  void post(std::function<void()> task, size_t bytes = 256);
  // Whether the other thread has a backlog, so that the caller had better do the work itself and post() the result.
  // It changes only between batches, so such results keep their place among the exchanges.
  bool is_behind() const { return is_behind_; }
  // Returns once the sink has had them all.
  void finish();

 private:
  struct Batch {
    std::vector<std::function<void()>> tasks;
    std::vector<Exchange> exchanges;
    size_t bytes = 0;
  };

  Batch& gathering() { return batches_.at(handed_over_ % batches_.size()); }
  void count(size_t bytes);
  void hand_over(size_t most_unfinished);
  void work(const std::stop_token& stop);

  std::function<void(const Exchange&)> sink_;
  std::array<std::shared_ptr<const Connection>, 256> copies_;  // The latest of some connections.
  std::array<Batch, 8> batches_;                               // A ring.
  std::mutex mutex_;
  std::condition_variable_any changed_;
  size_t handed_over_ = 0;
  size_t finished_ = 0;
  bool is_behind_ = false;
  std::exception_ptr failure_;
  std::jthread worker_{[this](const std::stop_token& stop) { work(stop); }};  // Last, since it uses the rest.
};

}  // namespace rmqconform::captures
