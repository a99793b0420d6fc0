#include "harness/control/journal_reader.hpp"

#include <algorithm>

namespace rmqconform::control {

JournalReader::News JournalReader::read(const Journal& journal) {
  Journal::Changes changes = journal.since(last_seq_);
  News news{.missed_some = changes.missed_some};
  for (Exchange& exchange : changes.exchanges) {
    if (exchange.reply_seq > last_seq_) {
      news.ended.push_back(std::move(exchange));
    } else if (exchange.seq > last_seq_) {
      news.begun.push_back(std::move(exchange));
    }
  }
  last_seq_ = changes.last_seq;
  std::ranges::sort(news.ended, {}, &Exchange::reply_seq);
  return news;
}

void JournalReader::start_again(const Journal& journal) {
  last_seq_ = journal.since(UINT64_MAX).last_seq;
}

}  // namespace rmqconform::control
