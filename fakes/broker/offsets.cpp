// A group's offset (14, 15, 43), its reset (222) and its copy (314), and a queue's offsets and times (29 to 32).
// Differences: a master and its slaves share their offsets at once.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/broker/calls.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {
namespace {

const model::Queue& named_queue(const Request& request) {
  return request.broker.store.queue(request.text("topic"), request.small_number("queueId"));
}

int64_t offset_at_time(const Request& request, const model::Queue& queue, int64_t time_ms) {
  const int64_t offset = queue.offset_at_time(time_ms);
  return request.dialect().time_search_can_pass_the_end
             ? offset
             : std::max(std::min(offset, queue.max_offset() - 1), queue.min_offset());
}

int64_t reset_target(const Request& request, const model::Queue& queue, bool names_one_queue) {
  const int64_t offset = names_one_queue ? request.frame.number("offset", -1) : -1;
  if (offset == -1) {
    const int64_t time_ms = request.number("timestamp");
    return time_ms < 0 ? queue.max_offset() : offset_at_time(request, queue, time_ms);
  }
  if (offset < queue.min_offset() || offset > queue.max_offset() + 1) {
    throw model::Refusal(model::Code::system_error, fmt::format("Target offset {} not in consume queue range [{}-{}]",
                                                                offset, queue.min_offset(), queue.max_offset()));
  }
  return offset;
}

Answer query_offset(Request& request) {
  const model::Queue& queue = named_queue(request);
  if (const auto committed = queue.committed(request.text("consumerGroup"))) {
    return request.success().set("offset", *committed);
  }
  if (request.dialect().unwritten_queue_has_offset_zero && (queue.max_offset() == 0 || queue.is_young())) {
    return request.success().set("offset", queue.min_offset());
  }
  if (request.dialect().has_fields_of_5 && !request.flag("setZeroIfNotFound", true)) {
    throw model::Refusal(model::Code::query_not_found, "Not found, do not set to zero, maybe this group boot first");
  }
  if (!queue.is_young()) {
    throw model::Refusal(model::Code::query_not_found,
                         "Not found, V3_0_6_SNAPSHOT maybe this group consumer boot first");
  }
  return request.success().set("offset", queue.min_offset());
}

Answer commit_offset(Request& request) {
  const std::string_view group = request.text("consumerGroup");
  const std::string_view topic = request.text("topic");
  if (request.dialect().checks_commits && request.broker.find_group(group) == nullptr) {
    throw model::Refusal(model::Code::group_not_exist, fmt::format("Group {} not exist!", group));
  }
  if (request.dialect().checks_commits && request.broker.find_topic(topic) == nullptr) {
    throw model::Refusal(model::Code::topic_not_exist, fmt::format("Topic {} not exist!", topic));
  }
  const auto queue_id = request.optional_small_number("queueId");
  const auto offset = request.optional_number("commitOffset");
  if (!queue_id || !offset) {
    throw model::Refusal(model::Code::invalid_parameter,
                         fmt::format("{} is null, topic is {}", queue_id ? "Offset" : "QueueId", topic));
  }
  if (request.broker.store.progress(group, topic, *queue_id).reset_to) {
    return wire::reply_to(request.frame, 0, "Offset has been previously reset");
  }
  request.broker.store.commit(group, topic, *queue_id, *offset);
  return request.success();
}

Answer search_offset(Request& request) {
  const std::string_view lite_topic = request.frame.get("liteTopic");
  const model::Queue& queue =
      lite_topic.empty() ? named_queue(request)
                         : request.broker.store.queue(model::lite_queue_name(request.text("topic"), lite_topic), 0);
  const int64_t time_ms = std::min(request.number("timestamp"), INT64_MAX - 1);
  if (request.dialect().has_fields_of_5 && lower(request.frame.get("boundaryType")) == "upper") {
    return request.success().set("offset", std::max(queue.offset_at_time(time_ms + 1) - 1, queue.min_offset()));
  }
  return request.success().set("offset", offset_at_time(request, queue, time_ms));
}

Answer max_offset(Request& request) {
  return request.success().set("offset", named_queue(request).max_offset());
}

Answer min_offset(Request& request) {
  return request.success().set("offset", named_queue(request).min_offset());
}

Answer earliest_store_time(Request& request) {
  const model::Queue& queue = named_queue(request);
  const model::MessagePtr first = queue.at(queue.min_offset());
  return request.success().set("timestamp", first ? first->stored_ms : -1);
}

// The stored offsets stay as they are, until the consumers commit the new ones.
Answer tell_consumers_to_reset(Request& request) {
  const model::Broker& broker = request.broker;
  const std::string topic(request.text("topic"));
  const std::string_view group = request.text("group");
  const model::TopicConfig* config = broker.find_topic(topic);
  if (config == nullptr) {
    throw model::Refusal(model::Code::system_error,
                         "[reset-offset] reset offset failed, no topic in this broker. topic=" + topic);
  }
  std::map<int32_t, int64_t> offsets;
  for (int32_t queue_id = 0; queue_id < config->write_queues; ++queue_id) {
    const model::Queue& queue = broker.store.queue(topic, queue_id);
    const auto committed = queue.committed(group);
    if (!committed) {
      throw model::Refusal(model::Code::system_error, fmt::format("THe consumer group <{}> not exist", group));
    }
    const int64_t target = reset_target(request, queue, false);
    offsets[queue_id] = request.flag("isForce") ? target : std::min(target, *committed);
  }
  const int64_t time_ms = request.number("timestamp");
  const std::vector<Client> members = request.node.clients.connected_members(group);
  if (members.empty()) {
    throw model::Refusal(model::Code::consumer_not_online,
                         fmt::format("Consumer not online, so can not reset offset, Group: {} Topic: {} Timestamp: {}",
                                     group, topic, time_ms));
  }
  for (const Client& member : members) {
    notify(broker.model, *member.peer,
           reset_request(broker, group, topic, offsets, time_ms, request.frame.language == "CPP"));
  }
  wire::Frame answer = with_unset_remark(request.success());
  answer.body = reset_request(broker, group, topic, offsets, time_ms).body;
  return answer;
}

Answer reset_offsets(Request& request) {
  if (!request.broker.settings.resets_offsets_itself) {
    return tell_consumers_to_reset(request);
  }
  model::Broker& broker = request.broker;
  const std::string topic(request.text("topic"));
  const std::string_view group = request.text("group");
  const model::TopicConfig* config = broker.find_topic(topic);
  if (request.node.is_slave()) {
    throw model::Refusal(model::Code::system_error, "Can not reset offset in slave broker");
  }
  if (config == nullptr) {
    throw model::Refusal(model::Code::topic_not_exist, fmt::format("Topic {} does not exist", topic));
  }
  if (broker.find_group(group) == nullptr) {
    throw model::Refusal(model::Code::group_not_exist, fmt::format("Group {} does not exist", group));
  }
  const int32_t named = request.optional_small_number("queueId").value_or(-1);
  const int64_t end = named >= 0 ? int64_t{named} + 1 : config->read_queues;
  JsonObject table;
  for (int64_t id = std::max(named, 0); id < end; ++id) {
    const auto queue_id = static_cast<int32_t>(id);
    const int64_t offset = reset_target(request, broker.store.queue(topic, queue_id), named >= 0);
    broker.reset_offset(group, topic, queue_id, offset);
    table[QueueName{topic, broker.name, queue_id}.as_key()] = offset;
  }
  return request.success(JsonObject{{"offsetTable", std::move(table)}});
}

Answer all_offsets(Request& request) {
  JsonObject table;
  for (const auto& [topic, queues] : request.broker.store.topics()) {
    for (const auto& [queue_id, queue] : queues) {
      for (const auto& [group, progress] : queue.groups()) {
        if (progress.committed) {
          Json& offsets = table.emplace(fmt::format("{}@{}", topic, group), JsonObject()).first->value();
          offsets.get_object()[std::to_string(queue_id)] = *progress.committed;
        }
      }
    }
  }
  return request.success(JsonObject{{"offsetTable", std::move(table)}});
}

Answer clone_offsets(Request& request) {
  const std::string_view topic = request.frame.get("topic");
  for (const auto& [queue_id, queue] : request.broker.store.queues(topic)) {
    if (const auto offset = queue.committed(request.text("srcGroup"))) {
      request.broker.store.commit(request.text("destGroup"), topic, queue_id, *offset);
    }
  }
  return request.success();
}

}  // namespace

Handlers offsets_handlers() {
  return {
      {wire::code_of("QUERY_CONSUMER_OFFSET"), query_offset},
      {wire::code_of("UPDATE_CONSUMER_OFFSET"), commit_offset},
      {wire::code_of("SEARCH_OFFSET_BY_TIMESTAMP"), search_offset},
      {wire::code_of("GET_MAX_OFFSET"), max_offset},
      {wire::code_of("GET_MIN_OFFSET"), min_offset},
      {wire::code_of("GET_EARLIEST_MSG_STORETIME"), earliest_store_time},
      {wire::code_of("INVOKE_BROKER_TO_RESET_OFFSET"), reset_offsets},
      {wire::code_of("GET_ALL_CONSUMER_OFFSET"), all_offsets},
      {wire::code_of("CLONE_GROUP_OFFSET"), clone_offsets},
  };
}

}  // namespace rmqconform::broker
