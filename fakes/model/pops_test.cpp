#include "fakes/model/pops.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "base/text.hpp"
#include "fakes/model/model.hpp"
#include "fakes/model/sending.hpp"

namespace rmqconform::model::pop_tests {

enum class Style : uint8_t { unordered, fifo, lite };

// Consumers that pop, acknowledge, postpone, abandon and resubscribe at random, on streams that are queues or lite
// topics. A message's body is its place in its stream.
class Simulation {
 public:
  static constexpr int32_t streams = 4;
  static constexpr int64_t longest_invisible_ms = 5000;

  Simulation(Style style, uint64_t seed) : style_(style), random_(seed), model_({}, timeline_, seed) {
    TopicConfig topic{.name = "Orders", .read_queues = streams, .write_queues = streams};
    GroupConfig group{.name = "Billing"};
    if (style == Style::lite) {
      topic.set_type(MessageType::lite);
      group.set_lite_parent("Orders");
    }
    broker_.set_topic(topic);
    broker_.set_group(group);
  }

  void step() {
    const int64_t action = below(10);
    if (action < 3) {
      send_one(static_cast<int32_t>(below(streams)));
    } else if (action < 5) {
      pop(below(2) == 0 ? "first" : "second");
    } else if (action < 8 && !held_.empty()) {
      settle(below(std::ssize(held_)));
    } else if (action == 8) {
      timeline_.advance(below(2000));
    } else if (style_ == Style::lite) {
      toggle(below(2) == 0 ? "first" : "second", std::to_string(below(streams)));
    }
  }

  void drain() {
    for (int32_t stream = 0; stream < streams && style_ == Style::lite; ++stream) {
      if (!subscribed_["first"].contains(std::to_string(stream))) {
        toggle("first", std::to_string(stream));
      }
    }
    held_.clear();
    timeline_.advance(longest_invisible_ms);
    while (pop("first")) {
      for (const Held& held : std::exchange(held_, {})) {
        ack(held);
      }
    }
    for (int32_t stream = 0; stream < streams; ++stream) {
      EXPECT_GT(sent_[stream], 0);
      EXPECT_EQ(first_unacked(stream), sent_[stream]) << "a message of stream " << stream << " was lost";
    }
    timeline_.advance(10 * longest_invisible_ms);
    EXPECT_FALSE(pop("first")) << "an acknowledged message came back";
  }

 private:
  using Place = std::pair<int32_t, int64_t>;
  struct Held {
    Place place;
    AckRequest target;
  };

  int64_t below(int64_t bound) { return static_cast<int64_t>(random_() % static_cast<uint64_t>(bound)); }

  int64_t first_unacked(int32_t stream) const {
    int64_t index = 0;
    while (acked_.contains({stream, index})) {
      ++index;
    }
    return index;
  }

  void send_one(int32_t stream) {
    Message message{.topic = "Orders", .body = Bytes(std::to_string(sent_[stream]++)), .queue_id = stream};
    message.properties.set("stream", std::to_string(stream));
    if (style_ == Style::lite) {
      message.properties.set("__LITE_TOPIC", std::to_string(stream));
    }
    send(broker_, std::move(message));
  }

  void toggle(const std::string& client_id, const std::string& lite_topic) {
    const LiteChange change{client_id, "Billing", "Orders", {lite_topic}};
    if (subscribed_[client_id].erase(lite_topic) != 0) {
      broker_.lite_subscriptions.remove(change);
    } else {
      subscribed_[client_id].insert(lite_topic);
      broker_.lite_subscriptions.add(change);
    }
  }

  bool pop(const std::string& client_id) {
    const PopRequest request{.group = "Billing",
                             .topic = "Orders",
                             .max_count = 1 + below(5),
                             .invisible_ms = 1 + below(longest_invisible_ms),
                             .ordered = style_ != Style::unordered,
                             .lite_client = style_ == Style::lite ? client_id : ""};
    const PopResult result = broker_.pops.take(request);
    EXPECT_LE(std::ssize(result.messages), request.max_count);
    std::map<int32_t, int64_t> next_in_order;
    for (const Popped& popped : result.messages) {
      const Properties& properties = popped.message->properties;
      const Place place(*to_integer(properties.get("stream")), *to_integer(popped.message->body.view()));
      const std::string lite_topic(properties.get("__LITE_TOPIC"));
      EXPECT_LE(visible_ms_[place], timeline_.now()) << "delivered while invisible";
      EXPECT_TRUE(lite_topic.empty() || subscribed_[client_id].contains(lite_topic)) << "delivered to a stranger";
      if (request.ordered) {
        EXPECT_EQ(place.second, next_in_order.try_emplace(place.first, first_unacked(place.first)).first->second++);
      } else {
        EXPECT_FALSE(acked_.contains(place));
        EXPECT_EQ(popped.reconsume_times(), deliveries_[place]++);
      }
      visible_ms_[place] = popped.handle.visible_ms();
      held_.push_back({place, {"Billing", popped.message->topic, lite_topic, popped.handle}});
    }
    forget_acks_behind_a_gap(next_in_order);
    return !result.messages.empty();
  }

  // An ordered pop starts again at the first gap, so acknowledgements past it no longer count.
  void forget_acks_behind_a_gap(const std::map<int32_t, int64_t>& popped_streams) {
    for (const auto& [stream, next] : popped_streams) {
      acked_.erase(acked_.lower_bound({stream, first_unacked(stream)}), acked_.lower_bound({stream + 1, 0}));
    }
  }

  void ack(const Held& held) {
    broker_.pops.ack(held.target);
    acked_.insert(held.place);
    visible_ms_[held.place] = 0;
  }

  void settle(int64_t index) {
    Held held = held_[static_cast<size_t>(index)];
    held_.erase(held_.begin() + index);
    const int64_t choice = below(6);
    // The proxy would refuse an expired handle; the last choice abandons the message.
    if (held.target.handle.visible_ms() <= timeline_.now() || choice == 5) {
      return;
    }
    if (choice < 4) {
      ack(held);
      return;
    }
    held.target.handle = broker_.pops.change_invisible(held.target, 1 + below(longest_invisible_ms));
    visible_ms_[held.place] = held.target.handle.visible_ms();
    held_.push_back(held);
  }

  Style style_;
  std::mt19937_64 random_;
  Timeline timeline_;
  Model model_;
  Broker& broker_ = model_.add_broker("broker-a", {{"127.0.0.1", 10911}});
  std::map<int32_t, int64_t> sent_;
  std::map<Place, int64_t> visible_ms_;
  std::map<Place, int32_t> deliveries_;
  std::set<Place> acked_;
  std::vector<Held> held_;
  std::map<std::string, std::set<std::string>> subscribed_;
};

void simulate(Style style) {
  for (uint64_t seed = 1; seed <= 30 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Simulation simulation(style, seed);
    for (int step = 0; step < 400; ++step) {
      simulation.step();
    }
    simulation.drain();
  }
}

TEST(PopProperty, NoMessageIsLostShownWhileInvisibleOrRepeatedAfterItsAck) {
  simulate(Style::unordered);
}

TEST(PopProperty, FifoQueuesKeepTheirOrderAndLoseNothing) {
  simulate(Style::fifo);
}

TEST(PopProperty, LiteTopicsKeepTheirOrderAndReachOnlySubscribers) {
  simulate(Style::lite);
}

TEST(ReceiptHandle, HasTheRealServersForm) {
  const ReceiptHandle handle = ReceiptHandle::decode("3 1700000000000 60000 999 1 broker-a 2 5 4711");
  EXPECT_EQ(handle.visible_ms(), 1700000060000);
  EXPECT_TRUE(handle.is_ordered());
  EXPECT_EQ(handle.stored_topic("Billing", "Orders"), "%RETRY%Billing_Orders");
  EXPECT_EQ(std::tuple(handle.broker, handle.queue_id, handle.offset), std::tuple("broker-a", 2, 5));
  EXPECT_EQ(handle.encode(), "3 1700000000000 60000 999 1 broker-a 2 5 4711");
  EXPECT_EQ(ReceiptHandle::decode("0 1 2 3 0 b 0 0").encode(), "0 1 2 3 0 b 0 0");
}

TEST(ReceiptHandle, RefusesWhatIsShortOrNotANumber) {
  EXPECT_THROW(ReceiptHandle::decode(""), Refusal);
  EXPECT_THROW(ReceiptHandle::decode("0 1 2 3 0 b 0"), Refusal);
  EXPECT_THROW(ReceiptHandle::decode("0 soon 2 3 0 b 0 0"), Refusal);
}

}  // namespace rmqconform::model::pop_tests
