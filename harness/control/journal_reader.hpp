#pragma once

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
  // Whether read() would report that it missed new entries.
  bool is_overtaken(const Journal& journal) const { return journal.has_forgotten_after(last_seq_); }

 private:
  uint64_t last_seq_ = 0;
};

}  // namespace rmqconform::control
