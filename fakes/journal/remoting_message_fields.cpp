#include <fmt/format.h>

#include <climits>
#include <map>

#include "base/message_type.hpp"
#include "base/text.hpp"
#include "fakes/journal/field_writers.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/message_requests.hpp"
#include "fakes/wire/repeats.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::field_writers {
namespace {

using wire::Frame;

constexpr std::string_view message_group_key = "__SHARDINGKEY";

JsonObject sent_message(const Message& message) {
  const Properties& properties = message.properties;
  JsonObject fields;
  put_text(fields, "message_id", properties.get("UNIQ_KEY"));
  fields["topic"] = message.topic;
  put_body(fields, message.body.view(), (message.sys_flag & sys_flag::compressed) != 0);
  put_text(fields, "tag", properties.get("TAGS"));
  const auto keys = split(properties.get("KEYS"), ' ');
  put_filled(fields, "keys", JsonArray(keys.begin(), keys.end()));
  JsonObject own;
  for (const auto& [key, value] : properties.entries()) {
    if (!is_system_property(key) && key != message_group_key) {
      own[key] = value;
    }
  }
  put_filled(fields, "properties", std::move(own));
  fields["flag"] = message.flag;
  const MessageType type = type_of(properties);
  fields["type"] = name_of(type);
  fields["transactional"] = type == MessageType::transaction;
  put_text(fields, "message_group", properties.get(message_group_key));
  put_text(fields, "lite_topic", properties.get("__LITE_TOPIC"));
  put_number(fields, "delay_level", properties.get("DELAY"));
  put_number(fields, "deliver_at_ms", properties.get("TIMER_DELIVER_MS"));
  put_number(fields, "priority", properties.get("_SYS_MSG_PRIORITY_"));
  fields["born_ms"] = message.born_ms;
  put_text(fields, "original_topic", properties.get("RETRY_TOPIC"));
  return fields;
}

JsonObject stored_message(const Message& message) {
  JsonObject fields = sent_message(message);
  const std::string offset_id = wire::encode_offset_id(message.store_host, message.log_offset);
  fields.emplace("message_id", offset_id);  // What clients show when the producer gave no id.
  for (const auto& [key, value] : message.properties.entries()) {
    if (key == "UNIQ_KEY" && value != as_text(fields.at("message_id"))) {
      fields["batch_id"] = value;
    }
  }
  fields["queue"] = message.queue_id;
  fields["queue_offset"] = message.queue_offset;
  fields["log_offset"] = message.log_offset;
  fields["offset_message_id"] = offset_id;
  fields["attempt"] = int64_t{message.reconsume_times} + 1;
  return fields;
}

std::string_view retry_marker(std::string_view topic) {
  if (!topic.starts_with("%RETRY%")) {
    return "0";
  }
  return topic.find('+') == std::string_view::npos ? "1" : "2";
}

// What a client makes of a POP reply's header, whose tables have entries such as "0 3 17": marker, queue and value.
class PopReply {
 public:
  PopReply(const Frame& reply, std::string broker)
      : reply_(reply),
        broker_(std::move(broker)),
        starts_(read_table("startOffsetInfo")),
        counts_(read_table("orderCountInfo")) {}

  void add_to(JsonObject& fields, const Message& message) {
    const std::string_view marker = retry_marker(message.topic);
    const std::string queue = fmt::format("{} {}", marker, message.queue_id);
    if (const auto stored = message.properties.find("POP_CK")) {
      fields["receipt_handle"] = *stored;
    } else {
      const int64_t start = starts_.emplace(queue, message.queue_offset).first->second;
      fields["receipt_handle"] =
          fmt::format("{} {} {} {} {} {} {} {}", start, reply_.get("popTime"), reply_.get("invisibleTime"),
                      reply_.get("reviveQid"), marker, broker_, message.queue_id, message.queue_offset);
    }
    // An orderly message is redelivered in place, so its record cannot count the attempts.
    auto count = counts_.find(fmt::format("{} qo{}%{}", marker, message.queue_id, message.queue_offset));
    count = count != counts_.end() ? count : counts_.find(queue);
    if (count != counts_.end() && count->second > 0 && count->second < INT_MAX) {
      fields["attempt"] = count->second + 1;
    }
  }

 private:
  using Table = std::map<std::string, int64_t>;

  Table read_table(std::string_view name) const {
    Table table;
    for (const std::string_view entry : split(reply_.get(name), ';')) {
      const size_t space = entry.rfind(' ');
      table.emplace(entry.substr(0, space), to_integer(entry.substr(space + 1)).value_or(0));
    }
    return table;
  }

  const Frame& reply_;
  std::string broker_;
  Table starts_;
  Table counts_;
};

std::string broker_in_handles(JsonObject& fields, const Frame& request) {
  const Json* node = fields.if_contains("broker");
  const std::string* named = request.find("bname");
  return named != nullptr ? *named : std::string(node != nullptr ? as_text(*node) : "");
}

// The header's own queue and offset are what the broker acts on, whatever the handle says.
void put_acked(JsonObject& fields, const Frame& request) {
  put_text(fields, "receipt_handle", request.get("extraInfo"));
  put_text(fields, "lite_topic", request.get("liteTopic"));
  put_number(fields, "queue", request.get("queueId"));
  put_number(fields, "queue_offset", request.get("offset"));
}

JsonArray batch_ack_entries(JsonObject& fields, const Frame& request) {
  constexpr size_t most_entries = 65536;
  const Json body = wire::parse_loose_json(request.body.view());
  const std::string broker = text(body, "brokerName");
  JsonArray entries;
  for (const Json& entry : items(body, "acks")) {
    const wire::AckSet acks(entry);
    fields.emplace("topic", acks.topic);
    fields.emplace("group", acks.group);
    acks.for_each_offset([&](int64_t offset) {
      if (entries.size() == most_entries) {
        throw DecodeError("a batch has more than 65536 acks");
      }
      wire::limit_repeats(broker.size() + acks.retry_marker.size(), entries.size());
      put_handle(entries.emplace_back(JsonObject()).get_object(),
                 fmt::format("{} {} {} {} {} {} {} {}", acks.start_offset, acks.pop_ms, acks.invisible_ms,
                             acks.revive_queue, acks.retry_marker, broker, acks.queue_id, offset));
    });
  }
  return entries;
}

}  // namespace

void remoting_send(JsonObject& fields, const Frame& request) {
  const auto number = [&](std::string_view letter, std::string_view name) {
    return to_integer(wire::send_field(request, letter, name)).value_or(0);
  };
  const bool batch = wire::is_batch_send(request);
  fields["batch"] = batch;
  std::vector<Message> messages;
  if (batch) {
    messages = wire::decode_batched_messages(request.body);
  } else {
    messages.push_back({.body = request.body,
                        .properties = Properties(std::string(wire::send_field(request, "i", "properties"))),
                        .flag = static_cast<int32_t>(number("h", "flag"))});
  }
  const std::string_view topic = wire::send_field(request, "b", "topic");
  wire::limit_repeats(topic.size(), messages.size());
  JsonArray described;
  for (Message& message : messages) {
    message.topic = topic;
    message.sys_flag = static_cast<int32_t>(number("f", "sysFlag"));
    message.born_ms = number("g", "bornTimestamp");
    described.push_back(sent_message(message));
  }
  put_sent(fields, std::move(described));
}

void remoting_receipts(JsonObject& fields, const Frame& /*request*/, const Frame& reply) {
  const Json* messages = fields.if_contains("messages");
  JsonArray receipts;
  for (const std::string_view offset_id : split(reply.get("msgId"), ',')) {
    JsonObject receipt;
    receipt["status"] = fields.at("status");
    if (messages != nullptr && receipts.size() < messages->get_array().size()) {
      put_text(receipt, "message_id", text(messages->get_array()[receipts.size()], "message_id"));
    }
    receipt["offset_message_id"] = offset_id;
    put_number(receipt, "queue", reply.get("queueId"));
    if (const auto first = to_integer(reply.get("queueOffset"))) {
      receipt["queue_offset"] = static_cast<int64_t>(static_cast<uint64_t>(*first) + receipts.size());
    }
    if (const auto decoded = wire::decode_offset_id(offset_id)) {
      receipt["log_offset"] = decoded->log_offset;
    }
    wire::limit_repeats(reply.get("transactionId").size() + reply.get("recallHandle").size(), receipts.size());
    put_text(receipt, "transaction_id", reply.get("transactionId"));
    put_text(receipt, "recall_handle", reply.get("recallHandle"));
    receipts.push_back(std::move(receipt));
  }
  put_filled(fields, "receipts", std::move(receipts));
}

void remoting_receive(JsonObject& fields, const Frame& request) {
  constexpr int64_t commits = 1;
  constexpr int64_t may_be_held = 2;
  const bool pop = request.code == wire::pop_code;
  fields["mode"] = pop ? "pop" : "pull";
  put_number(fields, "max", request.get("maxMsgNums"));
  if (const std::string_view expression = request.get(pop ? "exp" : "subscription"); !expression.empty()) {
    put_filter(fields, expression, request.get(pop ? "expType" : "expressionType") == "SQL92");
  }
  if (pop) {
    put_number(fields, "invisible_ms", request.get("invisibleTime"));
    put_number(fields, "poll_ms", request.get("pollTime"));
    put_text(fields, "attempt_id", request.get("attemptId"));
    return;
  }
  put_number(fields, "offset", request.get("queueOffset"));
  if ((request.number("sysFlag") & commits) != 0) {
    put_number(fields, "commit_offset", request.get("commitOffset"));
  }
  if ((request.number("sysFlag") & may_be_held) != 0) {
    put_number(fields, "poll_ms", request.get("suspendTimeoutMillis"));
  }
}

void remoting_deliveries(JsonObject& fields, const Frame& request, const Frame& reply) {
  put_number(fields, "next_offset", reply.get("nextBeginOffset"));
  put_number(fields, "min_offset", reply.get("minOffset"));
  put_number(fields, "max_offset", reply.get("maxOffset"));
  put_number(fields, "suggested_broker_id", reply.get("suggestWhichBrokerId"));
  PopReply pop(reply, broker_in_handles(fields, request));
  JsonArray described;
  for (const Message& message : wire::decode_stored_messages(reply.body)) {
    JsonObject delivered = stored_message(message);
    if (request.code == wire::pop_code) {
      pop.add_to(delivered, message);
      wire::limit_repeats(as_text(delivered.at("receipt_handle")).size(), described.size());
    }
    described.push_back(std::move(delivered));
  }
  put_filled(fields, "messages", std::move(described));
}

void remoting_ack(JsonObject& fields, const Frame& request) {
  JsonArray entries;
  if (request.code == wire::batch_ack_code) {
    fields["batch_hash"] = short_hash(request.body.view());
    entries = batch_ack_entries(fields, request);
  } else {
    put_acked(entries.emplace_back(JsonObject()).get_object(), request);
  }
  put_entries(fields, std::move(entries));
}

void remoting_ack_results(JsonObject& fields, const Frame& /*request*/, const Frame& /*reply*/) {
  if (Json* entries = fields.if_contains("entries")) {
    for (Json& entry : entries->get_array()) {
      entry.get_object()["status"] = fields.at("status");
    }
  }
}

void remoting_change_invisible(JsonObject& fields, const Frame& request) {
  put_acked(fields, request);
  put_number(fields, "invisible_ms", request.get("invisibleTime"));
  fields["suspend"] = request.get("suspend") == "true";
}

void remoting_new_handle(JsonObject& fields, const Frame& request, const Frame& reply) {
  if (reply.code == 0) {
    fields["new_receipt_handle"] =
        fmt::format("{0} {1} {2} {3} {4} {5} {6} {0}", request.get("offset"), reply.get("popTime"),
                    reply.get("invisibleTime"), reply.get("reviveQid"), retry_marker(request.get("topic")),
                    broker_in_handles(fields, request), request.get("queueId"));
  }
}

void remoting_pushed_messages(JsonObject& fields, const Frame& request) {
  JsonArray described;
  for (const Message& message : wire::decode_stored_messages(request.body)) {
    // A check-back's header names the broker's internal topic, and no group.
    fields["topic"] = message.topic;
    if (const auto group = message.properties.find("PGROUP")) {
      fields.emplace("group", *group);
    }
    described.push_back(stored_message(message));
    fields["message_id"] = member(described.back(), "message_id");
  }
  put_filled(fields, "messages", std::move(described));
}

}  // namespace rmqconform::field_writers

rmqconform::JsonObject rmqconform::describe_stored(const Message& message) {
  field_writers::begin_exchange(Detail::fields);
  return field_writers::stored_message(message);
}
