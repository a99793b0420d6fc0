#include "fakes/journal/journal.hpp"

#include <algorithm>

namespace rmqconform {
namespace {

size_t bytes_of(const Json& value);

size_t bytes_of(const JsonObject& object) {
  size_t bytes = 0;
  for (const auto& item : object) {
    bytes += sizeof item + item.key().size() + bytes_of(item.value());
  }
  return bytes;
}

size_t bytes_of(const Json& value) {
  if (const auto* list = value.if_array()) {
    size_t bytes = 0;
    for (const Json& item : *list) {
      bytes += sizeof item + bytes_of(item);
    }
    return bytes;
  }
  return value.is_object() ? bytes_of(value.get_object()) : as_text(value).size();
}

size_t bytes_of(const Event& event) {
  return sizeof event + bytes_of(event.fields);
}

size_t bytes_of(const Exchange& exchange) {
  size_t bytes =
      sizeof(Exchange) + exchange.request.size() + total_size(exchange.replies) + total_size(exchange.reply_rest);
  if (exchange.metadata) {
    for (const auto& entry : *exchange.metadata) {
      bytes += sizeof entry + entry.first.size() + entry.second.size();
    }
  }
  return bytes;
}

template <class Entries>
auto first_after(Entries& entries, uint64_t seq) {
  // Most look-ups are for the newest entry.
  if (!entries.empty() && entries.back().seq == seq + 1) {
    return std::prev(entries.end());
  }
  return std::ranges::upper_bound(entries, seq, {}, &Entries::value_type::seq);
}

// Each pointer is followed one turn after what holds it was asked for.
void prefetch_next_to_go(const std::deque<Exchange>& exchanges) {
  if (exchanges.size() < 3) {
    return;
  }
  prefetch(&exchanges[2], sizeof(Exchange));
  prefetch(exchanges[1].replies.data(), sizeof(Bytes));
  exchanges[1].request.prefetch_owner();  // A send's bytes stay, in the store.
  for (const Bytes& reply : exchanges[0].replies) {
    reply.prefetch_all();
  }
}

}  // namespace

uint64_t Journal::add(Exchange exchange) {
  const std::lock_guard lock(mutex_);
  exchange.seq = ++last_seq_;
  if (exchange.outcome != Outcome::open) {
    exchange.reply_seq = exchange.seq;
  }
  bytes_ += bytes_of(exchange);
  exchanges_.push_back(std::move(exchange));
  forget_oldest();
  changed_.notify_all();
  return last_seq_;
}

uint64_t Journal::add(JsonObject event, int64_t time_us) {
  const std::lock_guard lock(mutex_);
  events_.push_back({++last_seq_, time_us, std::move(event)});
  bytes_ += bytes_of(events_.back());
  forget_oldest();
  changed_.notify_all();
  return last_seq_;
}

void Journal::update(uint64_t seq, const std::function<void(Exchange&)>& change) {
  const std::lock_guard lock(mutex_);
  const auto found = first_after(exchanges_, seq - 1);
  if (found == exchanges_.end() || found->seq != seq) {
    if (seq > cleared_at_) {
      last_forgotten_ = ++last_seq_;
    }
    return;
  }
  bytes_ -= bytes_of(*found);
  change(*found);
  bytes_ += bytes_of(*found);
  changes_.emplace_back(++last_seq_, seq);
  if (found->outcome != Outcome::open && found->reply_seq == 0) {
    found->reply_seq = last_seq_;
  }
  forget_oldest();
  changed_.notify_all();
}

void Journal::clear() {
  const std::lock_guard lock(mutex_);
  exchanges_.clear();
  events_.clear();
  changes_.clear();
  cleared_at_ = last_seq_;
  last_forgotten_ = 0;
  lost_ = 0;
  bytes_ = 0;
}

Journal::Changes Journal::since(uint64_t seq) const {
  std::unique_lock lock(mutex_);
  std::vector<uint64_t> older;
  for (auto change = changes_.rbegin(); change != changes_.rend() && change->first > seq; ++change) {
    if (change->second <= seq) {
      older.push_back(change->second);
    }
  }
  std::ranges::sort(older);
  older.erase(std::unique(older.begin(), older.end()), older.end());

  Changes changes{.last_seq = last_seq_, .lost = lost_, .missed_some = last_forgotten_ > seq};
  for (const uint64_t changed : older) {
    if (const auto found = first_after(exchanges_, changed - 1); found != exchanges_.end() && found->seq == changed) {
      changes.exchanges.push_back(*found);
    }
  }
  changes.exchanges.insert(changes.exchanges.end(), first_after(exchanges_, seq), exchanges_.end());
  changes.events.assign(first_after(events_, seq), events_.end());
  lock.unlock();
  for (Exchange& exchange : changes.exchanges) {
    if (!exchange.reply_rest.empty()) {
      Bytes& reply = exchange.replies.back();
      reply = Bytes(joined(std::string(reply.view()), std::exchange(exchange.reply_rest, {})));
    }
  }
  return changes;
}

bool Journal::has_forgotten_after(uint64_t seq) const {
  const std::lock_guard lock(mutex_);
  return last_forgotten_ > seq;
}

bool Journal::wait_past(uint64_t seq, std::chrono::steady_clock::time_point deadline) const {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, deadline, [&] { return last_seq_ > seq; });
}

void Journal::forget_oldest() {
  while (exchanges_.size() + events_.size() > limits_.entries || bytes_ > limits_.bytes) {
    if (!events_.empty() && (exchanges_.empty() || events_.front().seq < exchanges_.front().seq)) {
      bytes_ -= bytes_of(events_.front());
      last_forgotten_ = std::max(last_forgotten_, events_.front().seq);
      events_.pop_front();
    } else {
      bytes_ -= bytes_of(exchanges_.front());
      last_forgotten_ = std::max({last_forgotten_, exchanges_.front().seq, exchanges_.front().reply_seq});
      exchanges_.pop_front();
      prefetch_next_to_go(exchanges_);
    }
    ++lost_;
  }
  while (!changes_.empty() && (exchanges_.empty() || changes_.front().second < exchanges_.front().seq)) {
    changes_.pop_front();
  }
}

}  // namespace rmqconform
