#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "base/text.hpp"
#include "fakes/commands/handlers.hpp"
#include "fakes/commands/upstream_commands.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform {

std::vector<UpstreamCommands::Holder> UpstreamCommands::named_holders(const Json& arguments, std::string_view key) {
  const std::string topic = text(arguments, key);
  if (unrouted_.contains(topic)) {
    throw NeedsFake("", "a real cluster cannot hold messages or offsets for a topic that has no route");
  }
  std::vector<Holder> holders = holders_of(topic);
  std::erase_if(holders, [&](const Holder& holder) {
    return text(arguments, "broker", holder.broker.name) != holder.broker.name;
  });
  if (holders.empty()) {
    throw ValueError(fmt::format("/{}", key), fmt::format("{} does not have the topic \"{}\"",
                                                          text(arguments, "broker", "the real cluster"), topic));
  }
  for (const Holder& holder : holders) {
    commands::require_queue(topic, integer(holder.config, "readQueueNums"), holder.broker.name,
                            integer(arguments, "queue"));
  }
  return holders;
}

int64_t UpstreamCommands::offset_of(int32_t code, const Holder& holder, int64_t queue) {
  const auto request = wire::Frame{.code = code}.set("topic", text(holder.config, "topicName")).set("queueId", queue);
  return admin_.require(holder.broker.address, request).number("offset");
}

Json UpstreamCommands::inject(const Json& arguments) {
  const Holder holder = named_holders(arguments, "topic").front();
  if ((permitted_by(holder.broker, static_cast<int32_t>(integer(holder.config, "perm"))) & model::permission::write) ==
      0) {
    throw NeedsFake("", "a real cluster cannot be given a message for a topic that is not writable");
  }
  Message message = commands::injected_message(
      arguments, std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1));
  if (std::random_device random; !message.properties.find("UNIQ_KEY")) {
    message.properties.set("UNIQ_KEY", fmt::format("7F000001{:08X}{:08X}{:08X}", random(), random(), random()));
  }
  wire::Frame request = probe::send_request(message.topic, {}, message.queue_id);
  request.body = message.body;
  request.set("f", message.sys_flag).set("g", message.born_ms).set("h", message.flag);
  const wire::Frame reply = admin_.require(holder.broker.address, request.set("i", message.properties.encoded()));

  const auto place = wire::decode_offset_id(reply.get("msgId")).value_or(wire::OffsetId{holder.broker.address});
  message.store_host = place.store_host;
  message.log_offset = place.log_offset;
  message.queue_id = static_cast<int32_t>(reply.number("queueId"));
  message.queue_offset = reply.number("queueOffset");
  // A broker answers before the message has reached its queue.
  const MessageType type = type_of(message.properties);
  await("queue a message", [&] {
    return type == MessageType::delay || type == MessageType::transaction ||
           offset_of(wire::code_of("GET_MAX_OFFSET"), holder, message.queue_id) > message.queue_offset;
  });
  return StoredMessage{holder.broker.name, std::make_shared<Message>(std::move(message))}.describe();
}

std::vector<StoredMessage> UpstreamCommands::find_messages(const MessageQuery& query) {
  if (query.topic.empty()) {
    throw NeedsFake("", "a real cluster can be searched for messages only within a \"topic\"");
  }
  const std::lock_guard lock(mutex_);
  std::vector<StoredMessage> found;
  bool has_begun = query.after_broker.empty();
  for (const Holder& holder : named_holders(JsonObject{{"topic", query.topic}}, "topic")) {
    const bool resumes = holder.broker.name == query.after_broker;
    has_begun = has_begun || resumes;
    std::map<int64_t, Message> oldest;  // By log offset.
    for (int queue = 0; has_begun && queue < integer(holder.config, "readQueueNums"); ++queue) {
      const int64_t end = offset_of(wire::code_of("GET_MAX_OFFSET"), holder, queue);
      for (int64_t offset = offset_of(wire::code_of("GET_MIN_OFFSET"), holder, queue); offset < end;) {
        // Every broker has this group, for its admin tools.
        const wire::Frame reply =
            admin_.require(holder.broker.address, probe::pull_request(query.topic, "TOOLS_CONSUMER", offset, queue));
        for (const Message& message : wire::decode_stored_messages(reply.body)) {
          if (query.matches(message) && (!resumes || message.log_offset > query.after_log_offset)) {
            oldest.emplace(message.log_offset, message);
          }
        }
        while (found.size() + oldest.size() > query.limit) {
          oldest.erase(std::prev(oldest.end()));
        }
        offset = std::max(offset + 1, reply.number("nextBeginOffset"));
      }
    }
    for (auto& [log_offset, message] : oldest) {
      found.push_back({holder.broker.name, std::make_shared<Message>(std::move(message))});
    }
  }
  return found;
}

Json UpstreamCommands::offsets(const Json& arguments) {
  const std::string group = text(arguments, "group");
  JsonArray listed;
  for (const upstream::RealBroker& broker : brokers_) {
    const Json all =
        upstream::body_of(admin_.require(broker.address, {.code = wire::code_of("GET_ALL_CONSUMER_OFFSET")}));
    for (const auto& entry : members(all, "offsetTable")) {
      const std::string_view key = entry.key();
      if (!key.ends_with("@" + group)) {
        continue;
      }
      const std::string topic(key.substr(0, key.size() - group.size() - 1));
      for (const auto& queue : entry.value().as_object()) {
        const auto queue_id = static_cast<int>(to_integer(queue.key()).value_or(0));
        if (const int64_t offset = as_integer(queue.value()); offset >= 0) {
          const int64_t end =
              offset_of(wire::code_of("GET_MAX_OFFSET"), {broker, JsonObject{{"topicName", topic}}}, queue_id);
          listed.push_back(commands::listed_offset(topic, broker.name, queue_id, offset, end));
        }
      }
    }
  }
  return listed;
}

void UpstreamCommands::set_offset(const Json& arguments) {
  const std::string group = text(arguments, "group");
  const int64_t first = integer(arguments, "queue");
  const int64_t offset = integer(arguments, "offset");
  for (const Holder& holder : named_holders(arguments, "topic")) {
    config_on(holder.broker, "group", group);  // From 5.0 on, a commit needs the group to exist.
    const int64_t end = has(arguments, "queue") ? first + 1 : integer(holder.config, "readQueueNums");
    for (int64_t queue = first; queue < end; ++queue) {
      wire::Frame request{.code = wire::code_of("UPDATE_CONSUMER_OFFSET")};
      request.set("topic", text(arguments, "topic")).set("queueId", queue);
      if (flag(arguments, "notify")) {
        request.code = wire::code_of("INVOKE_BROKER_TO_RESET_OFFSET");
        request.set("group", group).set("offset", offset).set("timestamp", -1).set("isForce", "true");
      } else {
        request.set("consumerGroup", group).set("commitOffset", offset);
      }
      admin_.require(holder.broker.address, request);
    }
  }
}

}  // namespace rmqconform
