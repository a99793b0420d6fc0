#pragma once

#include <future>
#include <vector>

#include "captures/decoding/reader.hpp"

namespace rmqconform::captures {

// Passes exchanges to a sink in order, on another thread, so that reading goes on meanwhile. The sink sees each
// Connection as it was at add(), and its exception comes out of a later add() or finish().
class BackgroundSink {
 public:
  explicit BackgroundSink(std::function<void(const Exchange&)> sink) : sink_(std::move(sink)) {}

  void add(Exchange exchange);
  // Returns once the sink has had them all.
  void finish();

 private:
  void hand_over();

  std::function<void(const Exchange&)> sink_;
  std::vector<Exchange> gathering_;
  size_t gathered_bytes_ = 0;
  std::vector<Exchange> in_hand_;
  std::future<void> working_;  // Last, since its destructor waits for the thread that uses the rest.
};

}  // namespace rmqconform::captures
