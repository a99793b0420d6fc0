#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "captures/packets/segment.hpp"

namespace rmqconform::captures {

// Part of a packet, of which the snap length may have cut the end.
struct Payload {
  std::string_view bytes;
  size_t cut_bytes = 0;

  size_t size() const { return bytes.size() + cut_bytes; }
};

// Joins the fragments of IPv4 and IPv6 packets, which may come in any order and more than once.
class FragmentTable {
 public:
  struct Fragment {
    Flow hosts;
    uint32_t id = 0;
    uint8_t protocol = 0;
    size_t offset = 0;
    bool is_last = false;
    Payload payload;
    int64_t time_us = 0;
  };
  // Is told of a packet that stayed incomplete: its protocol, its first bytes if they came, and how many came in all.
  using GiveUp = std::function<void(uint8_t protocol, std::string_view start, size_t size)>;

  explicit FragmentTable(GiveUp give_up) : give_up_(std::move(give_up)) {}

  // The whole payload, if this fragment completes it. It lasts until the next one is complete.
  std::optional<Payload> add(const Fragment& fragment);
  void finish();

 private:
  using Key = std::tuple<Flow, uint32_t, uint8_t>;
  struct Piece {
    std::string bytes;
    size_t size = 0;
  };
  struct Entry {
    Key key;
    int64_t time_us = 0;
    std::map<size_t, Piece> pieces;  // By offset.
    std::optional<size_t> size;
    size_t covered = 0;  // No byte before this is missing.
    size_t memory = 0;

    bool is_complete() const { return size && covered >= *size; }
  };
  using Entries = std::list<Entry>;

  Entry& entry_for(const Fragment& fragment);
  void forget(Entries::iterator entry);

  GiveUp give_up_;
  Entries entries_;  // Oldest first. Complete ones stay, so that a second copy of a fragment is recognised.
  std::map<Key, Entries::iterator> by_key_;
  size_t memory_ = 0;
  std::string joined_;
};

}  // namespace rmqconform::captures
