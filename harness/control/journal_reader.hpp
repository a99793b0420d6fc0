#pragma once

#include <map>
#include <vector>

#include "fakes/journal/journal.hpp"

namespace rmqconform::control {

// Gives each exchange of a journal once, when it has ended, and notices those that the journal forgot too soon.
class JournalReader {
 public:
  struct News {
    std::vector<Exchange> ended;  // In the order of their ends.
    std::vector<Exchange> begun;  // New, and still open.
    bool missed_some = false;
  };
  News read(const Journal& journal);
  // For after Journal::clear().
  void start_again(const Journal& journal);

  uint64_t last_seq() const { return last_seq_; }
  // Whether read() would report that it missed new entries. This copies nothing.
  bool is_overtaken(const Journal& journal) const { return journal.since(UINT64_MAX).lost > entries_; }

 private:
  uint64_t last_seq_ = 0;
  uint64_t entries_ = 0;               // Read or missed, since the journal was cleared.
  std::map<uint64_t, uint64_t> open_;  // By seq: how many entries came before it.
};

}  // namespace rmqconform::control
