#include "harness/control/journal_reader.hpp"

#include <algorithm>

namespace rmqconform::control {

JournalReader::News JournalReader::read(const Journal& journal) {
  Journal::Changes changes = journal.since(last_seq_);
  News news{.missed_some = changes.lost > entries_};
  entries_ = std::max(entries_, changes.lost);
  for (Exchange& exchange : changes.exchanges) {
    const bool is_new = exchange.seq > last_seq_;
    if (exchange.reply_seq > last_seq_) {
      open_.erase(exchange.seq);
      news.ended.push_back(std::move(exchange));
    } else if (is_new) {
      const auto events_before =
          std::ranges::lower_bound(changes.events, exchange.seq, {}, &Event::seq) - changes.events.begin();
      open_[exchange.seq] = entries_ + static_cast<uint64_t>(events_before);
      news.begun.push_back(std::move(exchange));
    }
    entries_ += is_new ? 1 : 0;
  }
  entries_ += changes.events.size();
  // The journal takes no reply for an exchange that it has forgotten.
  for (; !open_.empty() && open_.begin()->second < changes.lost; open_.erase(open_.begin())) {
    news.missed_some = true;
  }
  last_seq_ = changes.last_seq;
  std::ranges::sort(news.ended, {}, &Exchange::reply_seq);
  return news;
}

void JournalReader::start_again(const Journal& journal) {
  *this = {};
  last_seq_ = journal.since(UINT64_MAX).last_seq;
}

}  // namespace rmqconform::control
