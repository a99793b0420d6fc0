#include "captures/decoding/background_sink.hpp"

#include <algorithm>

namespace rmqconform::captures {

void BackgroundSink::add(Exchange exchange) {
  constexpr size_t batch_bytes = size_t{1} << 20U;
  exchange.connection = std::make_shared<const Connection>(*exchange.connection);
  gathered_bytes_ += sizeof exchange + exchange.request.size();
  for (const Bytes& reply : exchange.replies) {
    gathered_bytes_ += reply.size();
  }
  gathering_.push_back(std::move(exchange));
  if (gathered_bytes_ >= batch_bytes) {
    hand_over();
  }
}

void BackgroundSink::finish() {
  hand_over();
  working_.get();
}

void BackgroundSink::hand_over() {
  if (working_.valid()) {
    working_.get();
  }
  in_hand_.swap(gathering_);
  working_ = std::async(std::launch::async, [this] { std::ranges::for_each(in_hand_, std::ref(sink_)); });
  gathering_.clear();
  gathered_bytes_ = 0;
}

}  // namespace rmqconform::captures
