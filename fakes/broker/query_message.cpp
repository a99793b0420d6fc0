// QUERY_MESSAGE (12) and VIEW_MESSAGE_BY_ID (33).
// Differences: there is no index, so a query reads the topic, and times are exact where the index has whole seconds.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {
namespace {

bool is_indexed_under(const Message& message, std::string_view key, bool by_tag) {
  if (by_tag) {
    return message.properties.find("TAGS") == key;
  }
  return message.properties.find("UNIQ_KEY") == key ||
         std::ranges::count(split(message.properties.get("KEYS"), ' '), key) != 0;
}

Answer query_by_key(Request& request) {
  constexpr int64_t most_for_an_id = 32;
  constexpr int64_t most_for_a_key = 64;
  const model::Store& store = request.broker.store;
  const std::string_view key = request.text("key");
  const bool by_tag = request.frame.get("indexType") == "T";
  const int64_t begin_ms = request.number("beginTimestamp");
  const int64_t end_ms = request.number("endTimestamp");

  std::vector<model::MessagePtr> found;
  for (const auto& [queue_id, queue] : store.queues(request.text("topic"))) {
    for (int64_t offset = queue.offset_at_time(begin_ms); offset < queue.max_offset(); ++offset) {
      model::MessagePtr message = queue.at(offset);
      if (message && message->stored_ms <= end_ms && is_indexed_under(*message, key, by_tag)) {
        found.push_back(std::move(message));
      }
    }
  }
  // The newest are kept, and sent oldest first.
  std::ranges::sort(found, {}, &Message::log_offset);
  const int64_t wanted = request.flag("_UNIQUE_KEY_QUERY") ? most_for_an_id : request.number("maxNum");
  found.erase(found.begin(), found.end() - std::clamp<int64_t>(wanted, 0, std::min(most_for_a_key, std::ssize(found))));

  wire::Frame answer =
      found.empty()
          ? request.refusal({model::Code::query_not_found, "can not find message, maybe time range not correct"})
          : request.success(found);
  const model::MessagePtr newest = found.empty() ? nullptr : store.newest();
  answer.set("indexLastUpdatePhyoffset", newest ? newest->log_offset : 0);
  return answer.set("indexLastUpdateTimestamp", newest ? newest->stored_ms : 0);
}

Answer view_by_offset(Request& request) {
  const model::MessagePtr message = message_at(request, request.number("offset"));
  const std::string_view topic = request.frame.get("topic");
  const bool is_waiting = request.broker.is_system_topic(message->topic) && message->properties.find("REAL_TOPIC");
  if (request.dialect().has_fields_of_5 && !topic.empty() &&
      topic != (is_waiting ? message->properties.get("REAL_TOPIC") : message->topic)) {
    throw model::Refusal(model::Code::no_permission, "The topic does not match the message");
  }
  return request.success(std::vector{message});
}

}  // namespace

model::MessagePtr message_at(const Request& request, int64_t log_offset) {
  model::MessagePtr message = request.broker.store.at_log_offset(log_offset);
  if (!message) {
    throw model::Refusal(model::Code::system_error, fmt::format("can not find message by the offset, {}", log_offset));
  }
  return message;
}

Handlers query_message_handlers() {
  return {
      {wire::code_of("QUERY_MESSAGE"), query_by_key},
      {wire::code_of("VIEW_MESSAGE_BY_ID"), view_by_offset},
  };
}

}  // namespace rmqconform::broker
