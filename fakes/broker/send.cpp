// Sends (10, 310, 320), replies to a request (324, 325), send-backs (36) and recalls (370).
// Differences: a reply is stored before it is pushed to the requester; and static, compacted and BatchCQ topics behave
// as ordinary ones.
#include <fmt/core.h>

#include <utility>

#include "fakes/broker/calls.hpp"
#include "fakes/broker/handlers.hpp"
#include "fakes/model/sending.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::broker {
namespace {

// The second version of the header names its fields by single letters.
class SendHeader {
 public:
  explicit SendHeader(const Request& request)
      : request_(request),
        is_terse_(request.frame.code != wire::code_of("SEND_MESSAGE") &&
                  request.frame.code != wire::code_of("SEND_REPLY_MESSAGE")) {}

  Message message() const {
    if (request_.frame.body.empty() && request_.dialect().refuses_empty_bodies) {
      throw model::Refusal(model::Code::system_error, "the message has no body");
    }
    return {.topic = std::string(request_.text(name("topic", "b"))),
            .body = request_.frame.body,
            .properties = properties(),
            .flag = request_.small_number(name("flag", "h")),
            .sys_flag = request_.small_number(name("sysFlag", "f")),
            .queue_id = request_.small_number(name("queueId", "e")),
            .reconsume_times = request_.optional_small_number(name("reconsumeTimes", "j")).value_or(0),
            .born_ms = request_.number(name("bornTimestamp", "g")),
            .born_host = request_.peer->address()};
  }

  model::SendOptions options() const {
    return {.template_topic = request_.frame.get(name("defaultTopic", "c")),
            .template_queues = request_.optional_small_number(name("defaultTopicQueueNums", "d")).value_or(4),
            .max_retries = request_.optional_small_number(name("maxReconsumeTimes", "l"))};
  }

  bool is_batch() const { return request_.flag(name("batch", "m")); }
  std::string_view producer_group() const { return request_.frame.get(name("producerGroup", "a")); }

 private:
  std::string_view name(std::string_view full, std::string_view terse) const { return is_terse_ ? terse : full; }

  Properties properties() const {
    constexpr size_t room_for_our_own = 96;
    const std::string_view sent = request_.frame.get(name("properties", "i"));
    std::string encoded;
    encoded.reserve(sent.size() + room_for_our_own);
    return Properties(std::move(encoded.append(sent)));
  }

  const Request& request_;
  bool is_terse_;
};

void refuse_on_slave(const Request& request) {
  if (request.node.is_slave()) {
    throw request.dialect().slaves_refuse_as_busy
        ? model::Refusal(model::Code::system_busy, rejected_remark)
        : model::Refusal(model::Code::service_not_available,
                         "service not available now. It may be caused by one of the following reasons: messages are "
                         "put to the slave");
  }
}

// Refusals carry these fields too.
wire::Frame with_region(const Request& request, wire::Frame answer) {
  answer.fields.emplace_back("MSG_REGION", request.broker.settings.region);
  answer.fields.emplace_back("TRACE_ON", request.broker.settings.trace_on ? "true" : "false");
  return answer;
}

std::string offset_id_of(const Message& stored) {
  return wire::encode_offset_id(stored.store_host, stored.log_offset);
}

wire::Frame receipt_for(const Request& request, std::string offset_ids, int32_t queue_id, const Message& first,
                        std::string_view transaction_id) {
  wire::Frame answer = request.success();
  answer.fields.reserve(7);
  answer.fields.emplace_back("msgId", std::move(offset_ids));
  answer.fields.emplace_back("queueId", std::to_string(queue_id));
  answer.fields.emplace_back("queueOffset", std::to_string(first.queue_offset));
  if (!transaction_id.empty() && request.dialect().has_fields_of_5) {
    answer.fields.emplace_back("transactionId", transaction_id);
  }
  return answer;
}

wire::Frame send_one(const Request& request, Message message, model::SendOptions options) {
  if (message.topic.starts_with(model::retry_prefix)) {
    options.group_is_orderly =
        request.node.locks.any_held(message.topic.substr(model::retry_prefix.size()), request.broker.model.now());
  }
  const model::Receipt receipt = model::send(request.broker, std::move(message), options);
  const Message& stored = *receipt.stored;
  wire::Frame answer =
      receipt_for(request, offset_id_of(stored), receipt.queue_id, stored, stored.properties.get("UNIQ_KEY"));
  if (!receipt.recall_handle.empty()) {
    answer.set("recallHandle", receipt.recall_handle);
  }
  return answer;
}

wire::Frame send_several(const Request& request, const Message& envelope, const model::SendOptions& options) {
  const auto stored =
      model::send_batch(request.broker, envelope, wire::decode_batched_messages(envelope.body), options);
  std::string offset_ids;
  for (const model::MessagePtr& message : stored) {
    offset_ids.append(offset_ids.empty() ? "" : ",").append(offset_id_of(*message));
  }
  const Message& first = *stored.front();
  return receipt_for(request, std::move(offset_ids), first.queue_id, first, envelope.properties.get("UNIQ_KEY"));
}

wire::Frame reply_notice(const SendHeader& header, const Message& stored) {
  Properties properties = stored.properties;
  properties.set("PUSH_REPLY_TIME", std::to_string(stored.stored_ms));
  const model::SendOptions options = header.options();
  wire::Frame notice{.code = wire::code_of("PUSH_REPLY_MESSAGE_TO_CLIENT"), .body = stored.body};
  notice.set("producerGroup", header.producer_group()).set("topic", stored.topic).set("queueId", stored.queue_id);
  notice.set("defaultTopic", options.template_topic).set("defaultTopicQueueNums", options.template_queues);
  notice.set("sysFlag", header.message().sys_flag).set("flag", stored.flag).set("properties", properties.encoded());
  notice.set("reconsumeTimes", stored.reconsume_times).set("unitMode", "false");
  notice.set("bornTimestamp", stored.born_ms).set("bornHost", stored.born_host.to_string());
  notice.set("storeTimestamp", stored.stored_ms).set("storeHost", stored.store_host.to_string());
  return notice;
}

wire::Frame as_failure(wire::Frame answer, std::string remark) {
  answer.code = static_cast<int32_t>(model::Code::system_error);
  answer.remark = std::move(remark);
  return answer;
}

Answer send_message(Request& request) {
  refuse_on_slave(request);
  const SendHeader header(request);
  Message message = header.message();
  if (header.is_batch() && request.dialect().checks_batches_first &&
      std::cmp_greater(message.body.size(), request.broker.settings.max_message_size)) {
    throw model::Refusal(model::Code::system_error, "java.lang.RuntimeException: message body size exceeded");
  }
  try {
    return with_region(request, header.is_batch() ? send_several(request, message, header.options())
                                                  : send_one(request, std::move(message), header.options()));
  } catch (const model::Refusal& refused) {
    return with_region(request, request.refusal(refused));
  }
}

Answer send_reply(Request& request) {
  refuse_on_slave(request);
  const SendHeader header(request);
  Message message = header.message();
  model::MessagePtr stored;
  try {
    const model::TopicConfig& topic = model::admit(request.broker, message, header.options());
    message.queue_id = model::choose_queue(request.broker, topic, message.queue_id);
    model::mark_arrival(request.broker, message.properties);
    stored = request.broker.put(std::move(message));
  } catch (const model::Refusal& refused) {
    return with_region(request, request.refusal(refused));
  }
  // Nobody consumes the reply topic, so its messages must not fill the store.
  request.broker.store.retire(*stored);

  wire::Frame answer = with_region(request, receipt_for(request, offset_id_of(*stored), stored->queue_id, *stored, {}));
  const auto requester_id = stored->properties.find("REPLY_TO_CLIENT");
  if (!requester_id) {
    return as_failure(answer, "reply message properties[REPLY_TO_CLIENT] is null");
  }
  const Client* requester = request.node.clients.find_producer(*requester_id);
  if (requester == nullptr) {
    return as_failure(answer, fmt::format("push reply message fail, channel of <{}> not found.", *requester_id));
  }
  const Peer peer = requester->peer;
  call(request.broker.model, *peer, reply_notice(header, *stored),
       [answer, id = requester->id, reply = std::move(request.reply)](const wire::Frame* outcome) {
         const bool arrived = outcome != nullptr && outcome->code == 0;
         reply(arrived ? answer : as_failure(answer, fmt::format("push reply message to {}fail.", id)));
       });
  return std::nullopt;
}

Answer send_back(Request& request) {
  refuse_on_slave(request);
  const int64_t log_offset = request.number("offset");
  model::send_back(request.broker, {.group = request.text("group"),
                                    .log_offset = log_offset,
                                    .offset_id = wire::encode_offset_id(request.broker.store_host(), log_offset),
                                    .delay_level = request.small_number("delayLevel"),
                                    .max_retries = request.optional_small_number("maxReconsumeTimes")});
  return request.success();
}

Answer recall_message(Request& request) {
  wire::Frame answer = wire::reply_to(request.frame, 0, unset_remark);
  try {
    if (request.node.is_slave()) {
      throw model::Refusal(model::Code::slave_not_available, "recall failed, broker service not available");
    }
    answer.set("msgId", request.broker.delays.recall(request.text("topic"), request.text("recallHandle")));
  } catch (const model::Refusal& refused) {
    answer = request.refusal(refused);
  }
  return answer.set("MSG_REGION", request.broker.settings.region);
}

}  // namespace

Handlers send_handlers() {
  return {
      {wire::code_of("SEND_MESSAGE"), send_message},     {wire::code_of("CONSUMER_SEND_MSG_BACK"), send_back},
      {wire::code_of("SEND_MESSAGE_V2"), send_message},  {wire::code_of("SEND_BATCH_MESSAGE"), send_message},
      {wire::code_of("SEND_REPLY_MESSAGE"), send_reply}, {wire::code_of("SEND_REPLY_MESSAGE_V2"), send_reply},
      {wire::code_of("RECALL_MESSAGE"), recall_message},
  };
}

}  // namespace rmqconform::broker
