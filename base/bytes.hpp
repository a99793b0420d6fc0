#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/prefetch.hpp"

namespace rmqconform {

// An immutable view that keeps its buffer alive, so that the journal and the store share one copy of a message.
class Bytes {
 public:
  Bytes() = default;
  Bytes(std::shared_ptr<const void> owner, std::string_view view) : owner_(std::move(owner)), view_(view) {}
  explicit Bytes(std::string text) {
    auto owned = std::make_shared<const std::string>(std::move(text));
    view_ = *owned;
    owner_ = std::move(owned);
  }

  std::string_view view() const { return view_; }
  size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }

  // `part` must lie inside view().
  Bytes share(std::string_view part) const { return {owner_, part}; }

  void prefetch_owner() const { prefetch(owner_.get()); }
  void prefetch_all() const {
    prefetch_owner();
    prefetch(view_.data(), view_.size());
  }

 private:
  std::shared_ptr<const void> owner_;
  std::string_view view_;
};

inline size_t total_size(std::span<const Bytes> pieces) {
  size_t size = 0;
  for (const Bytes& piece : pieces) {
    size += piece.size();
  }
  return size;
}

inline std::string joined(std::string start, std::span<const Bytes> rest) {
  start.reserve(start.size() + total_size(rest));
  for (const Bytes& piece : rest) {
    start += piece.view();
  }
  return start;
}

}  // namespace rmqconform
