#include "fakes/model/store.hpp"

#include <gmock/gmock.h>

#include <random>

namespace rmqconform::model {
namespace {

Message plain_message(std::string topic, int32_t queue_id = 0, size_t size = 1000) {
  return {.topic = std::move(topic), .body = Bytes(std::string(size, 'x')), .queue_id = queue_id};
}

MessagePtr append_if_room(Store& store, Message message) {
  return store.make_room(1, record_size(message)) ? store.append(std::move(message)) : nullptr;
}

int64_t fill(Store& store, const Message& message) {
  int64_t count = 0;
  while (append_if_room(store, message)) {
    ++count;
  }
  return count;
}

TEST(Store, DropsOnlyWhatEveryGroupHasConsumed) {
  Store store(20'000);
  const int64_t capacity = fill(store, plain_message("T"));
  ASSERT_GT(capacity, 5);
  store.progress("slow", "T", 0);
  store.commit("fast", "T", 0, capacity);
  EXPECT_EQ(fill(store, plain_message("T")), 0);

  store.commit("slow", "T", 0, 3);
  EXPECT_TRUE(store.queue("T", 0).is_young());
  EXPECT_EQ(fill(store, plain_message("T")), 3);
  EXPECT_EQ(store.queue("T", 0).min_offset(), 3);
  EXPECT_FALSE(store.queue("T", 0).is_young());

  store.forget_group("slow");
  EXPECT_EQ(fill(store, plain_message("T")), capacity - 3);
}

TEST(Store, DropsNothingForAMessageThatCouldNeverFit) {
  Store store(20'000);
  store.commit("G", "T", 0, fill(store, plain_message("T")));
  EXPECT_FALSE(append_if_room(store, plain_message("T", 0, 30'000)));
  EXPECT_EQ(store.queue("T", 0).min_offset(), 0);
}

TEST(Store, ALiteMessageLeavesWithItsLiteQueue) {
  Store store(1'000'000);
  const auto lite = [](std::string_view name) {
    Message message = plain_message("Chat");
    message.properties.set("INNER_MULTI_DISPATCH", lite_queue_name("Chat", name));
    return message;
  };
  store.append(lite("a"));
  const MessagePtr second = store.append(lite("b"));
  EXPECT_EQ(second->queue_offset, 1);
  EXPECT_EQ(second->properties.get("INNER_MULTI_QUEUE_OFFSET"), "0");
  store.commit("parent-reader", "Chat", 0, 2);
  store.commit("G", lite_queue_name("Chat", "b"), 0, 1);
  fill(store, plain_message("Other"));

  EXPECT_FALSE(store.at_log_offset(second->log_offset));
  EXPECT_THAT(store.queue("Chat", 0).read(0, 32, {}).offsets, testing::ElementsAre(0));
  store.delete_topic("Chat");
  EXPECT_EQ(store.queue(lite_queue_name("Chat", "a"), 0).max_offset(), 0);
}

TEST(Store, ClearKeepsCountingOnlyWhereSomeoneReads) {
  Store store(1'000'000);
  store.append(plain_message("Read"));
  store.append(plain_message("Unread"));
  store.commit("G", "Read", 0, 1);
  store.clear([](std::string_view topic) { return topic == "Read"; });
  EXPECT_EQ(store.used_bytes(), 0);
  EXPECT_EQ(store.queue("Read", 0).committed("G"), std::nullopt);
  EXPECT_EQ(store.append(plain_message("Read"))->queue_offset, 1);
  EXPECT_TRUE(store.queue("Read", 0).is_young());
  EXPECT_EQ(store.append(plain_message("Unread"))->queue_offset, 0);
}

TEST(Queue, AReadStopsAtItsCountItsSizeAndItsReach) {
  Store store(INT64_MAX);
  for (int count = 0; count < 1000; ++count) {
    store.append(plain_message("Small", 0, 1));
  }
  for (const size_t size : {300'000, 100'000, 100'000, 100'000}) {
    store.append(plain_message("Large", 0, size));
  }
  EXPECT_EQ(store.queue("Small", 0).read(5, 1000, {}).next_offset, 37);
  EXPECT_EQ(store.queue("Small", 0).read(5, 32, Filter::tags("none")).next_offset, 805);
  EXPECT_THAT(store.queue("Large", 0).read(0, 32, {}).offsets, testing::ElementsAre(0));
  EXPECT_THAT(store.queue("Large", 0).read(1, 32, {}).offsets, testing::ElementsAre(1, 2));
}

// A plain list of all that was ever stored says what the store must still have.
TEST(Store, NeverLosesAnUnconsumedMessageOrPassesItsLimit) {
  constexpr int64_t limit = 40'000;
  const auto topics = std::to_array<std::string>({"A", "B", "C"});
  const auto groups = std::to_array<std::string>({"G", "H"});
  for (uint32_t seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    Store store(limit);
    std::map<std::string, std::vector<MessagePtr>> history;
    std::map<std::string, std::map<std::string, int64_t>> offsets;
    int refused = 0;
    for (int64_t step = 0; step < 600; ++step) {
      const std::string& topic = topics.at(random() % topics.size());
      const auto choice = random() % 100;
      if (choice < 80) {
        Message message = plain_message(topic, 0, 1 + random() % 2000);
        message.stored_ms = step / 3;
        if (const MessagePtr stored = append_if_room(store, std::move(message))) {
          ASSERT_EQ(stored->queue_offset, std::ssize(history[topic]));
          history[topic].push_back(stored);
        } else {
          ++refused;
        }
      } else if (choice < 99) {
        const std::string& group = groups.at(random() % groups.size());
        int64_t& offset = offsets[topic].try_emplace(group, store.queue(topic, 0).min_offset()).first->second;
        offset += static_cast<int64_t>(random() % static_cast<uint64_t>(std::ssize(history[topic]) - offset + 1));
        store.commit(group, topic, 0, offset);
      } else {
        store.delete_topic(topic);
        history.erase(topic);
        offsets.erase(topic);
      }

      ASSERT_LE(store.used_bytes(), limit);
      for (const auto& [name, stored] : history) {
        const Queue& queue = store.queue(name, 0);
        ASSERT_TRUE(!offsets[name].empty() || queue.min_offset() == 0);
        for (const auto& [group, offset] : offsets[name]) {
          ASSERT_LE(queue.min_offset(), offset) << "seed " << seed;
        }
        int64_t first_recent = std::ssize(stored);
        for (int64_t offset = std::ssize(stored) - 1; offset >= queue.min_offset(); --offset) {
          const MessagePtr& expected = stored[static_cast<size_t>(offset)];
          ASSERT_TRUE(queue.at(offset) == expected && store.at_log_offset(expected->log_offset) == expected);
          first_recent = expected->stored_ms >= step / 3 - 5 ? offset : first_recent;
        }
        ASSERT_EQ(queue.offset_at_time(step / 3 - 5), first_recent);
      }
    }
    EXPECT_GT(refused, 0);
    EXPECT_GT(store.log_end(), 2 * limit);
  }
}

}  // namespace
}  // namespace rmqconform::model
