#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <string_view>

// The account's containers. They are keyed by 64-bit hashes, so that a look-up copies no text.
namespace rmqconform::account {

using Key = uint64_t;

template <class... Parts>
Key key_of(const Parts&... parts) {
  Key key = 0;
  const auto mix = [&]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      key ^= static_cast<uint64_t>(part);
    } else {
      key ^= std::hash<std::string_view>()(part);
    }
    key = (key + 1) * 0x9E3779B97F4A7C15U;
    key ^= key >> 32U;
  };
  (mix(parts), ...);
  return key;
}

// Never removes a value. Keeps them in the order of their arrival and at fixed addresses.
template <class Value>
class StableMap {
 public:
  Value* find(Key key) const {
    const auto found = index_.find(key);
    return found == index_.end() ? nullptr : found->second;
  }
  Value& add(Key key, Value value) { return *(index_[key] = &values_.emplace_back(std::move(value))); }
  const std::deque<Value>& values() const { return values_; }

 private:
  boost::unordered_flat_map<Key, Value*> index_;
  std::deque<Value> values_;
};

// Keeps the newest values. Past its capacity, it hands the oldest to `on_forget`.
template <class Value>
class RecentMap {
 public:
  using Entries = std::list<std::pair<Key, Value>>;

  explicit RecentMap(size_t capacity, std::function<void(const Value&)> on_forget = {})
      : capacity_(capacity), on_forget_(std::move(on_forget)) {}

  Value* find(Key key) const {
    const auto found = index_.find(key);
    return found == index_.end() ? nullptr : &found->second->second;
  }

  Value& operator[](Key key) {
    if (Value* value = find(key)) {
      return *value;
    }
    if (entries_.size() == capacity_) {
      if (on_forget_) {
        on_forget_(entries_.front().second);
      }
      erase(entries_.front().first);
    }
    return index_.emplace(key, entries_.emplace(entries_.end(), key, Value())).first->second->second;
  }

  void erase(Key key) {
    if (const auto found = index_.find(key); found != index_.end()) {
      entries_.erase(found->second);
      index_.erase(found);
    }
  }

  const Entries& entries() const { return entries_; }

 private:
  size_t capacity_;
  std::function<void(const Value&)> on_forget_;
  Entries entries_;
  boost::unordered_flat_map<Key, typename Entries::iterator> index_;
};

}  // namespace rmqconform::account
