#include "captures/packets/fragments.hpp"

#include <algorithm>

namespace rmqconform::captures {

FragmentTable::Entry& FragmentTable::entry_for(const Fragment& fragment) {
  constexpr int64_t longest_wait_us = 30'000'000;
  constexpr size_t most_memory = size_t{8} << 20U;
  while (!entries_.empty() &&
         (memory_ > most_memory || fragment.time_us - entries_.front().time_us > longest_wait_us)) {
    forget(entries_.begin());
  }
  const Key key(fragment.hosts, fragment.id, fragment.protocol);
  if (const auto found = by_key_.find(key); found != by_key_.end()) {
    Entry& entry = *found->second;
    const auto piece = entry.pieces.find(fragment.offset);
    const std::string_view bytes = fragment.payload.bytes;
    const bool fits = piece == entry.pieces.end()
                          ? !entry.is_complete()
                          : piece->second.bytes.starts_with(bytes) || bytes.starts_with(piece->second.bytes);
    if (fits) {
      return entry;
    }
    forget(found->second);  // The id is in use again.
  }
  return *(by_key_[key] = entries_.insert(entries_.end(), {key, fragment.time_us}));
}

std::optional<Payload> FragmentTable::add(const Fragment& fragment) {
  constexpr size_t piece_overhead = 256;
  Entry& entry = entry_for(fragment);
  if (entry.is_complete()) {
    return std::nullopt;
  }
  if (Piece& piece = entry.pieces[fragment.offset]; fragment.payload.bytes.size() >= piece.bytes.size()) {
    piece = {std::string(fragment.payload.bytes), std::max(piece.size, fragment.payload.size())};
    entry.memory += piece.bytes.size() + piece_overhead;
    memory_ += piece.bytes.size() + piece_overhead;
  }
  if (fragment.is_last) {
    entry.size = fragment.offset + fragment.payload.size();
  }
  for (auto next = entry.pieces.find(fragment.offset); next != entry.pieces.end() && next->first <= entry.covered;
       ++next) {
    entry.covered = std::max(entry.covered, next->first + next->second.size);
  }
  if (!entry.is_complete()) {
    return std::nullopt;
  }
  joined_.clear();
  for (const auto& [offset, piece] : entry.pieces) {
    if (offset <= joined_.size() && joined_.size() < offset + piece.bytes.size()) {
      joined_.append(piece.bytes, joined_.size() - offset);
    }
  }
  return Payload{joined_, entry.covered - joined_.size()};
}

void FragmentTable::finish() {
  while (!entries_.empty()) {
    forget(entries_.begin());
  }
}

void FragmentTable::forget(Entries::iterator entry) {
  if (!entry->is_complete()) {
    size_t size = 0;
    for (const auto& piece : entry->pieces) {
      size += piece.second.size;
    }
    give_up_(std::get<uint8_t>(entry->key), entry->pieces[0].bytes, size);
  }
  memory_ -= entry->memory;
  by_key_.erase(entry->key);
  entries_.erase(entry);
}

}  // namespace rmqconform::captures
