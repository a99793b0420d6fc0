// SendMessage and RecallMessage. The proxy picks the queue whatever the client asked for; each topic's turn starts at
// its first queue, and not at a random one.
#include <algorithm>

#include "base/text.hpp"
#include "fakes/model/sending.hpp"
#include "fakes/proxy/handlers.hpp"
#include "fakes/proxy/metadata.hpp"
#include "fakes/proxy/sent_message.hpp"
#include "fakes/proxy/times.hpp"
#include "fakes/proxy/validation.hpp"

namespace rmqconform::proxy {
namespace {

constexpr int64_t transaction_kept_ms = 30 * second_ms;

// Jump consistent hashing with Guava's constants, so that a key gets the queue that it would on a real cluster.
int64_t bucket_of(std::string_view key, int64_t buckets) {
  auto state = static_cast<uint64_t>(static_cast<int64_t>(model::java_hash(key)));
  int64_t bucket = 0;
  while (true) {
    state = state * 2862933555777941757U + 1;
    const double fraction = static_cast<double>((state >> 33U) + 1) / 0x1p31;
    const auto next = static_cast<int64_t>(static_cast<double>(bucket + 1) / fraction);
    if (next >= buckets) {
      return bucket;
    }
    bucket = next;
  }
}

std::string_view sharding_key(const v2::SendMessageRequest& request) {
  if (request.messages_size() > 1) {
    return {};
  }
  const v2::SystemProperties& system = request.messages(0).system_properties();
  return system.message_group().empty() ? system.lite_topic() : system.message_group();
}

// Sets the message's queue, and returns its broker.
model::Broker& place(Node& node, model::Route route, std::string_view key, Message& message) {
  std::erase_if(route, [](const auto& entry) { return !model::permission::writable(entry.permission); });
  std::ranges::sort(route, {}, [](const auto& entry) -> const std::string& { return entry.broker->name; });
  int64_t queues = 0;
  for (const model::RouteEntry& entry : route) {
    queues += entry.write_queues;
  }
  if (queues <= 0) {
    throw processor_failure(v2::FORBIDDEN, "no writable queue");
  }
  int64_t index = key.empty() ? static_cast<int64_t>(model::entry_named(node.send_turns, message.topic)++) % queues
                              : bucket_of(key, queues);
  auto entry = route.begin();
  for (; index >= entry->write_queues; ++entry) {
    index -= entry->write_queues;
  }
  message.queue_id = static_cast<int32_t>(index);
  return *entry->broker;
}

std::vector<Message> to_stored_messages(const Call& call, const v2::SendMessageRequest& request) {
  if (request.messages().empty()) {
    throw Failure(v2::MESSAGE_CORRUPTED, "no message to send");
  }
  const v2::Resource& topic = request.messages(0).topic();
  validate_topic(topic);
  std::vector<Message> messages;
  for (const v2::Message& sent : request.messages()) {
    if (sent.topic().name() != topic.name() || sent.topic().resource_namespace() != topic.resource_namespace()) {
      throw Failure(v2::MESSAGE_CORRUPTED, "topic in message is not same");
    }
    messages.push_back(to_stored_message(call, sent));
  }
  return messages;
}

void send_one(Node& node, model::Broker& broker, Message message, v2::SendResultEntry& entry) {
  if (message.topic.starts_with(model::retry_prefix)) {
    message.reconsume_times = static_cast<int32_t>(to_integer(message.properties.get("RECONSUME_TIME")).value_or(0));
  }
  model::Receipt receipt = model::send(broker, std::move(message));
  if (receipt.stored->topic == model::half_topic) {
    node.transactions.add(broker, *receipt.stored, transaction_kept_ms);
  }
  entry.set_message_id(entry.transaction_id());
  entry.set_offset(receipt.stored->queue_offset);
  entry.set_recall_handle(std::move(receipt.recall_handle));
}

// Several messages become one batch, with one entry for them all.
void send_several(model::Broker& broker, std::vector<Message> messages, v2::SendResultEntry& entry) {
  std::vector<std::string> ids;
  for (const Message& message : messages) {
    if (message.properties.find("TIMER_DELIVER_MS")) {
      throw Failure(v2::INTERNAL_SERVER_ERROR, "Delayed messages are not supported for batching");
    }
    if (message.topic.starts_with(model::retry_prefix)) {
      throw Failure(v2::INTERNAL_SERVER_ERROR, "Retry Group is not supported for batching");
    }
    ids.emplace_back(message.properties.get("UNIQ_KEY"));
  }
  const Message envelope = messages.front();
  entry.set_offset(model::send_batch(broker, envelope, std::move(messages)).front()->queue_offset);
  entry.set_message_id(join(ids, ","));
}

}  // namespace

void send_message(const Call& call, const v2::SendMessageRequest& request, v2::SendMessageResponse& reply) {
  std::vector<Message> messages = to_stored_messages(call, request);
  Message& first = messages.front();
  require_permission(call, "Pub", first.topic);
  TopicView view = look_up_topic(call.state, first.topic);
  // The type comes first, so a missing topic is reported as one of no type.
  if (!first.topic.starts_with(model::retry_prefix) && !first.topic.starts_with(model::dead_letter_prefix)) {
    require_type(view, type_of(first.properties));
  }
  require_route(view, first.topic);
  model::Broker& broker = place(call.node, std::move(view.route), sharding_key(request), first);

  v2::SendResultEntry& entry = *reply.add_entries();
  set_status(*entry.mutable_status(), v2::OK);
  entry.set_transaction_id(request.messages(0).system_properties().message_id());
  if (messages.size() == 1) {
    send_one(call.node, broker, std::move(first), entry);
  } else {
    send_several(broker, std::move(messages), entry);
  }
}

void recall_message(const Call& call, const v2::RecallMessageRequest& request, v2::RecallMessageResponse& reply) {
  validate_topic(request.topic());
  const std::string& topic = request.topic().name();
  require_type(look_up_topic(call.state, topic), MessageType::delay);
  std::string broker_name;
  try {
    broker_name = model::RecallHandle::decode(request.recall_handle()).broker;
  } catch (const model::Refusal& refusal) {
    throw processor_failure(v2::INTERNAL_SERVER_ERROR, refusal.what());
  }
  model::Broker* broker = call.state.find_broker(broker_name);
  if (broker == nullptr) {
    throw processor_failure(v2::BAD_REQUEST, "cannot find broker " + broker_name);
  }
  reply.set_message_id(valid_utf8(broker->delays.recall(topic, request.recall_handle())));
}

}  // namespace rmqconform::proxy
