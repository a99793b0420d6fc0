#include "captures/decoding/background_sink.hpp"

#include <algorithm>

namespace rmqconform::captures {

void BackgroundSink::add(Exchange exchange) {
  const Connection& now = *exchange.connection;
  std::shared_ptr<const Connection>& copy = copies_.at(now.id % copies_.size());
  if (!copy || copy->id != now.id || copy->whole != now.whole || copy->node != now.node) {
    copy = std::make_shared<const Connection>(now);
  }
  exchange.connection = copy;
  const size_t bytes = sizeof exchange + exchange.request.size() + total_size(exchange.replies);
  gathering().exchanges.push_back(std::move(exchange));
  count(bytes);
}

void BackgroundSink::post(std::function<void()> task, size_t bytes) {
  gathering().tasks.push_back(std::move(task));
  count(bytes);
}

void BackgroundSink::count(size_t bytes) {
  constexpr size_t batch_bytes = size_t{256} << 10U;
  if (gathering().bytes += bytes; gathering().bytes >= batch_bytes) {
    hand_over(batches_.size() - 1);
  }
}

void BackgroundSink::finish() {
  hand_over(0);
}

void BackgroundSink::hand_over(size_t most_unfinished) {
  std::unique_lock lock(mutex_);
  ++handed_over_;
  changed_.notify_all();
  changed_.wait(lock, [&] { return failure_ || handed_over_ - finished_ <= most_unfinished; });
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  is_behind_ = handed_over_ - finished_ > batches_.size() / 2;
  lock.unlock();
  // The reader frees them, since the sink's thread is the busier one.
  gathering().tasks.clear();
  gathering().exchanges.clear();
  gathering().bytes = 0;
}

void BackgroundSink::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!failure_ && changed_.wait(lock, stop, [&] { return finished_ < handed_over_; })) {
    const Batch& batch = batches_.at(finished_ % batches_.size());
    std::exception_ptr failure;
    lock.unlock();
    try {
      std::ranges::for_each(batch.tasks, [](const auto& task) { task(); });
      std::ranges::for_each(batch.exchanges, std::ref(sink_));
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    ++finished_;
    changed_.notify_all();
  }
}

}  // namespace rmqconform::captures
