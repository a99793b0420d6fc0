#include "fakes/account/message_table.hpp"

namespace rmqconform::account {
namespace {

constexpr size_t longest_id = 64;

}  // namespace

MessageRecord* MessageTable::find(Key key) {
  const auto found = index_.find(key);
  return found == index_.end() ? nullptr : found->second;
}

std::pair<Key, MessageRecord*> MessageTable::locate(const Topic& topic, std::string_view id, uint32_t body) {
  const Key by_id = key_of(id);
  MessageRecord* first = find(by_id);
  // A capture may lack the body.
  if (first == nullptr || (first->topic == &topic && (first->body == body || first->body == 0 || body == 0))) {
    return {by_id, first};
  }
  const Key by_content = key_of(by_id, topic.key, body);
  return {by_content, find(by_content)};
}

MessageRecord* MessageTable::find(const Topic& topic, std::string_view id, std::string_view body_hash) {
  return locate(topic, id, selector_of(body_hash)).second;
}

MessageRecord& MessageTable::find_or_add(Topic& topic, std::string_view id, std::string_view body_hash) {
  const uint32_t body = selector_of(body_hash);
  const auto [key, known] = locate(topic, id, body);
  if (known != nullptr) {
    return *known;
  }
  if (records_.size() == capacity) {
    forget_oldest();
  }
  id = id.substr(0, longest_id);
  MessageRecord& record =
      records_.emplace_back(MessageRecord{.key = key,
                                          .topic = &topic,
                                          .body = body,
                                          .id_start = ids_start_ + static_cast<uint32_t>(ids_.size()),
                                          .id_size = static_cast<uint8_t>(id.size())});
  ids_.insert(ids_.end(), id.begin(), id.end());
  index_.emplace(key, &record);
  return record;
}

std::string MessageTable::id_of(const MessageRecord& record) const {
  const auto start = ids_.begin() + (record.id_start - ids_start_);
  return record.id_size == 0 || *start == ' ' ? "" : std::string(start, start + record.id_size);
}

void MessageTable::forget_oldest() {
  const MessageRecord& oldest = records_.front();
  const bool deliverable = oldest.is_deliverable();
  oldest.topic->forgotten += deliverable ? 1 : 0;
  for (Subscription* subscription : oldest.topic->subscriptions) {
    // A delivery with no send is most likely that of a message which was forgotten earlier.
    if ((oldest.delivered_to & subscription->bit) != 0 ||
        (deliverable && !subscription->wants(oldest.tag, oldest.lite_topic))) {
      ++subscription->forgotten_done;
    }
  }
  ids_.erase(ids_.begin(), ids_.begin() + oldest.id_size);
  ids_start_ += oldest.id_size;
  index_.erase(oldest.key);
  records_.pop_front();
}

}  // namespace rmqconform::account
