#pragma once

#include <deque>
#include <string>

#include "fakes/account/catalog.hpp"

namespace rmqconform::account {

// What is kept of every message. One id is several messages if it goes to other topics or with other bodies.
struct MessageRecord {
  Key key = 0;
  Topic* topic = nullptr;
  const Queue* queue = nullptr;  // Where its receipt says that it is. gRPC receipts do not say.
  int64_t offset = no_offset;
  uint64_t delivered_to = 0;  // The bits of subscriptions.
  uint64_t seq = 0;           // Of the first attempt that stored it.
  uint32_t reply_distance = 0;
  uint32_t body = 0;
  Selector tag = 0;
  Selector lite_topic = 0;
  uint32_t log_offset = 0;  // With `store`, where its first delivery came from.
  uint32_t id_start = 0;
  uint16_t store = 0;
  uint8_t id_size = 0;
  bool sent : 1 = false;
  bool injected : 1 = false;
  bool accepted : 1 = false;   // A send's reply says that it is stored.
  bool confirmed : 1 = false;  // And the client was told OK in good time.
  bool faulted : 1 = false;
  bool found : 1 = false;  // A server has given it out.
  bool has_source : 1 = false;
  bool source_is_grpc : 1 = false;
  bool counted_stored : 1 = false;
  bool counted_twice : 1 = false;
  bool half : 1 = false;  // Its transaction is open.
  bool ended : 1 = false;
  bool rolled_back : 1 = false;
  bool recalled : 1 = false;

  // Whether the traffic put it where consumers can get it.
  bool is_deliverable() const { return (counted_stored || injected) && !half && !rolled_back && !recalled; }
};

// The newest messages. An older one lives on in its topic's and subscriptions' counters.
class MessageTable {
 public:
  static constexpr size_t capacity = 100'000;

  // An id that begins with a space is a stand-in for a message that has none.
  MessageRecord& find_or_add(Topic& topic, std::string_view id, std::string_view body_hash);
  MessageRecord* find(const Topic& topic, std::string_view id, std::string_view body_hash);
  // key_of(id) gives the first message that had the id.
  MessageRecord* find(Key key);
  const MessageRecord* find(Key key) const { return const_cast<MessageTable*>(this)->find(key); }

  // Empty if the message was sent without one.
  std::string id_of(const MessageRecord& record) const;
  const std::deque<MessageRecord>& records() const { return records_; }

 private:
  std::pair<Key, MessageRecord*> locate(const Topic& topic, std::string_view id, uint32_t body);
  void forget_oldest();

  std::deque<MessageRecord> records_;
  boost::unordered_flat_map<Key, MessageRecord*> index_;
  std::deque<char> ids_;
  uint32_t ids_start_ = 0;  // Wraps, as `id_start` does.
};

}  // namespace rmqconform::account
