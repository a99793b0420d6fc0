#include "workers.hpp"

#include <thread>

namespace driver {

void Workers::run(Job job) {
  const std::scoped_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  if (jobs_.size() > idle_) {
    ++idle_;
    // A call may never return, so nobody joins the thread.
    std::thread([self = shared_from_this()] { self->work(); }).detach();
  }
  changed_.notify_one();
}

void Workers::retire() {
  const std::scoped_lock lock(mutex_);
  is_retired_ = true;
  changed_.notify_all();
}

void Workers::work() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_retired_ || !jobs_.empty(); });
    --idle_;
    if (jobs_.empty()) {
      return;
    }
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    const Json answer = std::exchange(job, nullptr)();
    // The thread is idle before it answers, so that it gets the call that follows the answer.
    lock.lock();
    ++idle_;
    lock.unlock();
    if (!answer.is_null()) {
      connection_.write(answer);
    }
  }
}

}  // namespace driver
