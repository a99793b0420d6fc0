#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "fakes/faults/rewrite.hpp"
#include "fakes/wire/binary.hpp"
#include "fakes/wire/message_requests.hpp"
#include "fakes/wire/remoting.hpp"
#include "fakes/wire/status.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::faults {
namespace {

// Past every real message, so that a client which quotes the id of an unstored one cannot touch another.
constexpr int64_t unstored_log_offset = int64_t{1} << 48U;

bool has_send_fields(int32_t code) {
  return code == 0 || (code >= 10 && code <= 12);
}

bool has_poll_fields(int32_t code) {
  return code == 0 || (code >= 19 && code <= 21) || code == 210;
}

void fill_in(wire::Frame& reply, std::string_view key, std::string_view value) {
  if (reply.find(key) == nullptr && !value.empty()) {
    reply.set(key, value);
  }
}

void fill_in_send(wire::Frame& reply, const wire::Frame& request, const Address& server) {
  std::vector<std::string> ids(wire::is_batch_send(request) ? wire::decode_batched_messages(request.body).size() : 1);
  for (size_t i = 0; i < ids.size(); ++i) {
    ids[i] = wire::encode_offset_id(server, unstored_log_offset + static_cast<int64_t>(i));
  }
  fill_in(reply, "msgId", join(ids, ","));
  fill_in(reply, "queueId",
          std::to_string(std::max<int64_t>(0, to_integer(wire::send_field(request, "e", "queueId")).value_or(0))));
  fill_in(reply, "queueOffset", "0");
  fill_in(reply, "transactionId",
          Properties(std::string(wire::send_field(request, "i", "properties"))).get("UNIQ_KEY"));
  fill_in(reply, "MSG_REGION", "DefaultRegion");
  fill_in(reply, "TRACE_ON", "true");
}

void fill_in_pull(wire::Frame& reply, const wire::Frame& request) {
  const std::string offset = std::to_string(request.number("queueOffset"));
  fill_in(reply, "nextBeginOffset", offset);
  fill_in(reply, "minOffset", "0");
  fill_in(reply, "maxOffset", offset);
  fill_in(reply, "suggestWhichBrokerId", "0");
}

void fill_in_pop(wire::Frame& reply, const wire::Frame& request, int64_t now_ms) {
  fill_in(reply, "popTime", std::to_string(now_ms));
  fill_in(reply, "invisibleTime", std::to_string(request.number("invisibleTime")));
  fill_in(reply, "reviveQid", "0");
  if (request.code == wire::pop_code) {
    fill_in(reply, "restNum", "0");
  }
}

void set_code(wire::Frame& reply, int32_t code, const Exchange& exchange, const wire::Frame& request) {
  const bool sent = (exchange.op == "send" || exchange.op == "send_reply") && has_send_fields(code);
  const bool polled = exchange.op == "receive" && has_poll_fields(code);
  reply.code = code;
  reply.remark = sent || code == 0 ? "" : wire::status_name(wire::Protocol::remoting, code);
  if (code != 0 && !reply.body.empty()) {
    // The client must not be moved past messages that it no longer gets.
    reply.body = {};
    for (const std::string_view key : {"nextBeginOffset", "startOffsetInfo", "msgOffsetInfo", "orderCountInfo"}) {
      reply.erase(key);
    }
  }
  if (sent) {
    fill_in_send(reply, request, exchange.connection->server);
  } else if (polled && request.code != wire::pop_code) {
    fill_in_pull(reply, request);
  } else if (polled || (exchange.op == "change_invisible" && code == 0)) {
    fill_in_pop(reply, request, exchange.time_us / 1000);
  } else if (code != 0) {
    reply.fields.clear();
  } else if (exchange.op.ends_with("_offset") && !exchange.from_server) {
    fill_in(reply, "offset", "0");
  }
}

void set_property(Message& message, std::string_view name, const Json* value) {
  if (value != nullptr && value->is_null()) {
    message.properties.erase(name);
  } else if (value != nullptr) {
    message.properties.set(name, as_text(*value));
  }
}

void append_edited(std::string& records, Message message, const Json& changes) {
  constexpr size_t checksum_position = 8;
  const JsonObject& given = changes.get_object();
  if (given.contains("body")) {
    message.body = Bytes(text(changes, "body"));
    message.sys_flag &= ~(sys_flag::compressed | sys_flag::codec_mask);
  }
  set_property(message, "TAGS", given.if_contains("tag"));
  set_property(message, "UNIQ_KEY", given.if_contains("message_id"));
  for (const auto& property : members(changes, "properties")) {
    set_property(message, property.key(), &property.value());
  }
  const size_t start = records.size();
  wire::append_stored_message(records, message);
  if (given.contains("digest")) {
    constexpr size_t checksum_digits = 8;
    const auto checksum = std::strtoul(text(changes, "digest").substr(0, checksum_digits).c_str(), nullptr, 16);
    wire::overwrite(records, start + checksum_position, static_cast<uint32_t>(checksum));
  }
}

}  // namespace

void set_remoting_status(const Exchange& request, std::vector<Bytes>& replies, const Actions& actions,
                         ServerVersion server) {
  const wire::Frame asked = wire::decode_frame(request.request);
  wire::Frame reply = replies.empty() ? wire::as_sent_by(server, asked.codec, wire::reply_to(asked))
                                      : wire::decode_frame(replies.front());
  if (actions.status && (replies.empty() || actions.status->remoting != reply.code)) {
    set_code(reply, actions.status->remoting, request, asked);
  }
  reply.remark = actions.remark.value_or(reply.remark);
  replies = {Bytes(wire::encode_frame(reply))};
}

void edit_remoting_messages(Bytes& reply, const Json& changes, const std::vector<bool>& chosen) {
  wire::Frame frame = wire::decode_frame(reply);
  std::string records;
  size_t index = 0;
  for (const Message& message : wire::decode_stored_messages(frame.body)) {
    if (!chosen.at(index++)) {
      wire::append_stored_message(records, message);
    } else if (!flag(changes, "remove")) {
      append_edited(records, message, changes);
    }
  }
  frame.body = Bytes(std::move(records));
  reply = Bytes(wire::encode_frame(frame));
}

}  // namespace rmqconform::faults
