// Plays seeded histories on a simple model of a broker and its clients, and compares the account with what happened.
#include <deque>
#include <map>
#include <random>
#include <set>

#include "fakes/account/message_table.hpp"
#include "fakes/account/traffic_fixture.hpp"

namespace rmqconform::account::test {
namespace {

enum class Skip : uint8_t { none, seek, bad_commit };

// One producer, a pulling group G of two members that take turns, and a popping group P, on one queue.
class Simulation {
 public:
  Simulation(unsigned seed, Skip skip) : random_(seed), skip_(skip), calm_(seed % 2 == 0) {
    main_.topic = "T";
    retry_.topic = "%RETRY%G";
    hand_over();
    traffic.add("receive", {{"mode", "pop"}, {"group", "P"}, {"status", "MESSAGE_NOT_FOUND"}});
    for (int step = 0; step < 120; ++step) {
      Reader& reader = chance(30) ? retry_ : main_;
      switch (below(8)) {
        case 0:
        case 1:
          produce();
          break;
        case 2:
        case 3:
          pull(reader);
          break;
        case 4:
          consume(reader);
          break;
        case 5:
          commit(reader);
          break;
        case 6:
          pop();
          break;
        default:
          calm_ || chance(70) ? skip_some() : hand_over();
      }
    }
    commit(main_);
    commit(retry_);
  }

  Totals truth() const {
    Totals totals{.attempted = attempted_, .stored = std::ssize(copies_), .dead_lettered = std::ssize(dead_)};
    totals.never_stored = totals.attempted - totals.stored;
    totals.stored_twice = std::ranges::count_if(copies_, [](const auto& entry) { return entry.second > 1; });
    totals.skipped = std::ranges::count_if(skipped_, [&](int64_t offset) { return !main_.delivered.contains(offset); });
    return totals;
  }
  // Exact only where no message is stored or pulled twice.
  int64_t waiting() const {
    return std::ssize(main_.log) - main_.committed + std::ssize(retry_.log) - retry_.committed + std::ssize(main_.log) -
           popped_ + std::ssize(unacked_);
  }
  bool has_copies() const { return truth().stored_twice > 0 || redelivered_; }

  Traffic traffic;

 private:
  struct Stored {
    std::string id;
    int attempt = 1;
    int64_t log_offset = 0;
  };
  struct Reader {
    std::string topic;
    std::vector<Stored> log;
    std::set<int64_t> delivered;
    int64_t pulled = 0;
    int64_t consumed = 0;
    int64_t committed = 0;
    bool lost_reply = false;
    std::optional<size_t> poll;
  };

  int below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }
  bool chance(int percent) { return below(100) < percent; }
  std::string from_member(const Reader& reader) const {
    return fmt::format(R"("connection": {}, "topic": "{}")", member_, reader.topic);
  }
  JsonObject described(const Reader& reader, int64_t offset) const {
    const Stored& stored = reader.log[static_cast<size_t>(offset)];
    return Traffic::stored(
        offset, stored.id,
        fmt::format(R"("attempt": {}, "log_offset": {}, "original_topic": "T")", stored.attempt, stored.log_offset));
  }

  void produce() {
    const std::string id = fmt::format("id-{}", ++attempted_);
    for (int attempt = 0; attempt < 2; ++attempt) {
      const size_t send =
          traffic.begin({{"op", "send"}, {"connection", 9}, {"messages", Traffic::list(Traffic::message(id))}});
      if (chance(20)) {
        traffic.end(send, {}, chance(50) ? busy : cut_off);
        continue;
      }
      ++copies_[id];
      main_.log.push_back({id, 1, log_end_++});
      const JsonObject receipts = {{"receipts", Traffic::list(described(main_, std::ssize(main_.log) - 1))}};
      if (chance(40)) {
        pull(main_);  // The delivery may overtake the send's reply.
      }
      const bool lost = !calm_ && chance(8);
      traffic.end(send, receipts, lost ? reply_lost : "");
      if (!lost) {
        return;
      }
    }
  }

  void pull(Reader& reader) {
    if (!reader.poll) {
      reader.poll = traffic.begin_pull(reader.pulled,
                                       fmt::format(R"({}, "commit_offset": {})", from_member(reader), reader.consumed));
      reader.committed = reader.consumed;
    }
    const int64_t next = std::min(reader.pulled + 1 + below(4), std::ssize(reader.log));
    if (next == reader.pulled) {
      return;
    }
    const bool lost = chance(10);
    JsonArray messages;
    for (int64_t offset = reader.pulled; offset < next; ++offset) {
      messages.push_back(described(reader, offset));
      redelivered_ = (!lost && !reader.delivered.insert(offset).second) || redelivered_;
    }
    traffic.end(*std::exchange(reader.poll, {}), {{"messages", messages}, {"next_offset", next}},
                lost ? reply_lost : "");
    reader.pulled = lost ? reader.pulled : next;
    reader.lost_reply = lost;
  }

  void consume(Reader& reader) {
    for (; reader.consumed < reader.pulled && chance(80); ++reader.consumed) {
      const Stored failed = reader.log[static_cast<size_t>(reader.consumed)];
      if (chance(60)) {
        continue;
      }
      const JsonObject back = {
          {"log_offset", failed.log_offset}, {"message_id", failed.id}, {"max_retries", 1}, {"connection", member_}};
      if (chance(15)) {
        traffic.add("send_back", back, busy);
      }
      traffic.add("send_back", back);
      if (failed.attempt > 1) {
        dead_.insert(failed.id);
      } else {
        retry_.log.push_back({failed.id, 2, log_end_++});
      }
    }
  }

  void commit(Reader& reader) { traffic.commit(reader.committed = reader.consumed, from_member(reader)); }

  void hand_over() {
    member_ = 3 - member_;
    for (Reader* reader : {&main_, &retry_}) {
      if (reader->poll) {
        traffic.end(*std::exchange(reader->poll, {}), {}, cut_off);
      }
      traffic.query(reader->pulled = reader->consumed = reader->committed, from_member(*reader));
    }
  }

  void skip_some() {
    const int64_t from = main_.delivered.empty() ? 0 : *main_.delivered.rbegin() + 1;
    const int64_t to = std::ssize(main_.log) - below(2);
    if (skip_ == Skip::none || main_.poll || main_.lost_reply || main_.delivered.empty() || main_.consumed != from ||
        to <= from) {
      return;
    }
    for (int64_t offset = from; offset < to; ++offset) {
      skipped_.insert(offset);
    }
    main_.pulled = main_.consumed = to;
    if (skip_ == Skip::seek) {
      pull(main_);
    }
    commit(main_);
  }

  void pop() {
    if (popped_ < std::ssize(main_.log)) {
      unacked_.push_back(main_.log[static_cast<size_t>(popped_)].id);
      traffic.pop(described(main_, popped_++), R"("group": "P", "connection": 5)");
    }
    while (!unacked_.empty() && chance(60)) {
      const bool refused = chance(20);
      traffic.ack(unacked_.front(), refused ? R"("group": "P", "connection": 5, "status": "SYSTEM_BUSY")"
                                            : R"("group": "P", "connection": 5)");
      if (!refused) {
        unacked_.pop_front();
      }
    }
  }

  std::mt19937 random_;
  Skip skip_;
  bool calm_;  // No send is stored twice, and the group keeps its member.
  Reader main_;
  Reader retry_;
  int member_ = 1;
  int64_t attempted_ = 0;
  int64_t log_end_ = 0;
  int64_t popped_ = 0;
  bool redelivered_ = false;
  std::map<std::string, int> copies_;
  std::set<std::string> dead_;
  std::set<int64_t> skipped_;
  std::deque<std::string> unacked_;
};

constexpr unsigned seeds = 150;

TEST(Simulated, TheTotalsAndTheVerdictAreTheTrueOnes) {
  int exact = 0;
  int lossy = 0;
  for (unsigned seed = 0; seed < seeds * 3; ++seed) {
    const auto skip = static_cast<Skip>(seed % 3);
    const Simulation simulation(seed, skip);
    Report truth{.totals = simulation.truth()};
    for (const char* order : {"seq", "reply_seq"}) {
      MessageAccount account;
      simulation.traffic.feed(account, order);
      const Report report = account.report();
      truth.totals.waiting = simulation.has_copies() ? report.totals.waiting : simulation.waiting();
      ASSERT_EQ(totals_of(report), totals_of(truth)) << "seed " << seed << " by " << order;
      ASSERT_EQ(std::ranges::any_of(report.findings, &Finding::proven),
                skip == Skip::bad_commit && truth.totals.skipped > 0)
          << "seed " << seed << " by " << order;
    }
    exact += simulation.has_copies() ? 0 : 1;
    lossy += skip == Skip::bad_commit && truth.totals.skipped > 0 ? 1 : 0;
  }
  EXPECT_GT(exact, 10);
  EXPECT_GT(lossy, 10);
}

TEST(Simulated, NoPartOfSoundTrafficFails) {
  for (unsigned seed = 0; seed < seeds * 3; ++seed) {
    Traffic part = Simulation(seed, Skip::none).traffic;
    std::mt19937 random(seed);
    const auto start = static_cast<int64_t>(random() % 200);
    part.has_gaps = seed % 3 == 2;
    std::erase_if(part.exchanges, [&](const Json& exchange) {
      return integer(exchange, "seq") < start || (seed % 3 == 1 && integer(exchange, "connection") == 2) ||
             (part.has_gaps && random() % 10 == 0);
    });
    for (const char* order : {"seq", "reply_seq"}) {
      MessageAccount account(capture);
      part.feed(account, order);
      const Report report = account.report();
      ASSERT_FALSE(std::ranges::any_of(report.findings, &Finding::proven)) << "seed " << seed << " by " << order;
      ASSERT_TRUE(part.has_gaps || report.totals.skipped == 0) << "seed " << seed << ": " << causes_of(report).front();
    }
  }
}

TEST(Limits, TheTotalsStayExactPastTheMessageTable) {
  constexpr int64_t batch = 1000;
  constexpr int64_t count = MessageTable::capacity + 10 * batch;
  MessageAccount account;
  Json exchange = parse_json(R"({"op": "send", "outcome": "answered", "status": "OK", "topic": "T", "group": "G"})");
  JsonObject& fields = exchange.as_object();
  JsonArray& messages = fields["messages"].emplace_array();
  messages.resize(batch, JsonObject());
  const auto add = [&](int64_t first) {
    for (Json& message : fields.at("messages").as_array()) {
      message.as_object()["message_id"] = std::to_string(first++);
    }
    account.add(exchange);
  };
  for (int64_t first = 0; first < count; first += batch) {
    add(first);
  }
  EXPECT_EQ(account.report().totals.stored, count);
  EXPECT_EQ(account.report().totals.waiting, count);

  // The oldest are forgotten by now.
  fields["op"] = "receive";
  add(0);
  fields["op"] = "ack";
  const JsonArray entries = items(exchange, "messages");
  fields["entries"] = entries;
  account.add(exchange);
  EXPECT_EQ(account.report().totals.waiting, count - batch);
}

TEST(Limits, ForgottenRetriesStillWait) {
  constexpr int64_t count = 25'000;
  MessageAccount account;
  JsonObject send_back = {{"op", "send_back"}, {"outcome", "answered"}, {"status", "OK"}, {"group", "G"}};
  for (int64_t seq = 1; seq <= count; ++seq) {
    send_back["seq"] = seq;
    send_back["message_id"] = std::to_string(seq);
    account.add(send_back);
  }
  EXPECT_EQ(account.report().totals.waiting, count);
}

TEST(Limits, TooManyNamesAreReported) {
  MessageAccount account;
  JsonObject query = {{"op", "query_offset"}, {"topic", "T"}};
  for (int queue = 0; queue < 40'000; ++queue) {
    query["queue"] = queue;
    account.add(query);
  }
  EXPECT_EQ(causes_of(account.report()), Causes{"too-many-names 0"});
}

}  // namespace
}  // namespace rmqconform::account::test
