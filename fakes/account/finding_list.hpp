#pragma once

#include <array>
#include <map>
#include <string>
#include <tuple>

#include "fakes/account/account_report.hpp"
#include "fakes/account/exchange_view.hpp"

namespace rmqconform::account {

constexpr size_t most_examples = 5;

enum class Check : uint8_t { skipped, backlog, retries, sends, duplicates, dead_letters, transactions, complete };

// In the order in which a report lists them.
enum class Cause : uint8_t {
  commit_beyond_pulls,
  unread_reply,
  push_consumer_jumped,
  lookup_failed,
  commit_beyond_end,
  send_refused,
  send_unanswered,
  send_maybe_repeated,
  retry_refused,
  dead_letter_refused,
  left_out,
  new_group,
  seek,
  pulls_jumped,
  offset_reset,
  offset_moved,
  outside_commit,
  early_commit,
  dead_letter,
  transaction_open,
  resent_after_failure,
  resent_with_new_id,
  resent_after_ok,
  found_twice,
  redelivered,
  too_many_names,
};

// One or more messages that met the same end.
struct Incident {
  Cause cause;
  bool proven = false;
  bool fits_gaps = false;  // Missing exchanges would give the same impression.
  int64_t count = 1;
  Sighting sighting;
  uint64_t earlier_seq = 0;  // Another exchange behind it.
  std::string_view topic;
  std::string_view group;
  std::string_view broker;
  std::optional<int64_t> queue;
  int64_t from_offset = 0;
  int64_t to_offset = 0;
  std::string_view message_id;
  std::string_view status;
};

// Adds up incidents into one finding for each cause and place, and puts them in words.
class FindingList {
 public:
  void add(const Incident& incident);
  void judged(Check check, int64_t cases = 1) { judged_.at(static_cast<size_t>(check)) += cases; }
  // Gives its id to the finding that counts this skipped offset.
  void name_skipped(const Incident& place);
  // Writes the findings and checks, with the totals and examples that follow from them.
  void write_to(Report& report, bool whole, bool has_gaps) const;

 private:
  struct Entry {
    Finding finding;
    int64_t from_offset = 0;
    int64_t to_offset = 0;
    std::string status;
    std::optional<int64_t> count_despite_gaps;
  };
  using Place = std::tuple<std::string, std::string, std::string, std::optional<int64_t>>;

  std::map<Place, std::map<std::pair<Cause, bool>, Entry>> entries_;
  std::array<int64_t, static_cast<size_t>(Check::complete)> judged_{};
};

// What happened to a message with this cause, such as "the group committed past it without pulling it".
std::string_view reason_for(Cause cause);
void add_example(Report& report, Example example);

}  // namespace rmqconform::account
