#pragma once

#include <string>
#include <unordered_map>
#include <utility>

namespace rmqconform {

// A map that keeps at least its newest 32,768 keys, and at most twice as many.
template <class Value>
class RecentMap {
 public:
  Value* find(const std::string& key) {
    for (auto* generation : {&newer_, &older_}) {
      if (const auto found = generation->find(key); found != generation->end()) {
        return &found->second;
      }
    }
    return nullptr;
  }

  Value& operator[](const std::string& key) {
    constexpr size_t generation_size = 32'768;
    if (Value* known = find(key)) {
      return *known;
    }
    if (newer_.size() == generation_size) {
      older_ = std::exchange(newer_, {});
    }
    return newer_[key];
  }

  void erase(const std::string& key) {
    newer_.erase(key);
    older_.erase(key);
  }
  bool empty() const { return newer_.empty() && older_.empty(); }

 private:
  std::unordered_map<std::string, Value> newer_;
  std::unordered_map<std::string, Value> older_;
};

}  // namespace rmqconform
