#include "fakes/journal/journal.hpp"

#include <gmock/gmock.h>

namespace rmqconform {
namespace {

using testing::ElementsAre;
using testing::Field;

TEST(Journal, ReportsAnOldExchangeAgainWhenItEnds) {
  Journal journal;
  const uint64_t poll = journal.add(Exchange());
  journal.add(Exchange());
  const uint64_t seen = journal.add(JsonObject{{"event", "step"}}, 0);
  journal.update(poll, [](Exchange& exchange) { exchange.outcome = Outcome::answered; });

  const Journal::Changes changes = journal.since(seen);
  EXPECT_THAT(changes.exchanges,
              ElementsAre(testing::AllOf(Field(&Exchange::seq, poll), Field(&Exchange::reply_seq, 4))));
  EXPECT_TRUE(changes.events.empty());
  EXPECT_TRUE(journal.wait_past(seen, {}));
  EXPECT_FALSE(journal.wait_past(changes.last_seq, {}));
}

TEST(Journal, CountsWhatItForgets) {
  Journal journal({.entries = 2});
  for (int i = 0; i < 5; ++i) {
    journal.add(Exchange());
  }
  EXPECT_THAT(journal.since(0).exchanges, ElementsAre(Field(&Exchange::seq, 4), Field(&Exchange::seq, 5)));
  EXPECT_EQ(journal.since(0).lost, 3);

  Journal small({.bytes = 10'000});
  small.add(Exchange{.request = Bytes(std::string(9'000, 'x'))});
  small.add(Exchange{.request = Bytes(std::string(9'000, 'x'))});
  EXPECT_EQ(small.since(0).lost, 1);
}

TEST(Journal, AReaderMissesOnlyWhatItHadNotRead) {
  Journal journal({.entries = 2});
  const auto answer = [](Exchange& exchange) { exchange.outcome = Outcome::answered; };
  const uint64_t poll = journal.add(Exchange{.outcome = Outcome::open});
  uint64_t read = poll;
  for (int count = 0; count < 5; ++count) {
    const uint64_t added = journal.add(JsonObject(), 0);
    EXPECT_FALSE(journal.since(std::exchange(read, added)).missed_some);
  }
  EXPECT_TRUE(journal.since(poll).missed_some);
  journal.update(poll, answer);
  EXPECT_TRUE(journal.since(read).missed_some);

  const uint64_t cleared = journal.add(Exchange{.outcome = Outcome::open});
  journal.clear();
  journal.update(cleared, answer);
  EXPECT_FALSE(journal.since(0).missed_some);
}

TEST(Journal, CountsAnEventByWhatItHolds) {
  Journal journal({.bytes = 10'000});
  const JsonObject large = {{"messages", JsonArray(1, JsonObject{{"body", std::string(6'000, 'x')}})}};
  for (int count = 0; count < 3; ++count) {
    journal.add(large, 0);
  }
  EXPECT_EQ(journal.since(0).events.size(), 1);
  EXPECT_EQ(journal.since(0).lost, 2);
}

}  // namespace
}  // namespace rmqconform
