#include "fakes/account/message_body.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/wire/compression.hpp"
#include "fakes/wire/message_requests.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::account {

MessageBodies::MessageBodies(const Exchange& exchange) {
  try {
    if (exchange.protocol == wire::Protocol::grpc) {
      read_grpc(exchange);
    } else if (!exchange.request_cut) {
      read_remoting(exchange);
    }
  } catch (const DecodeError&) {
    return;  // describe() says what is malformed.
  }
}

void MessageBodies::read_remoting(const Exchange& exchange) {
  const wire::Frame request = wire::decode_frame(exchange.request);
  const std::string_view op = wire::operation_of(request.code);
  std::vector<Message> messages;
  int64_t flags = 0;
  if (op == "send") {
    flags = to_integer(wire::send_field(request, "f", "sysFlag")).value_or(0);
    messages = wire::is_batch_send(request) ? wire::decode_batched_messages(request.body)
                                            : std::vector{Message{.body = request.body}};
  } else if (op == "check_transaction") {
    messages = wire::decode_stored_messages(request.body);
  } else if (op == "receive" && !exchange.replies.empty()) {
    messages = wire::decode_stored_messages(wire::decode_frame(exchange.replies.front()).body);
  }
  for (const Message& message : messages) {
    bodies_.push_back({message.body, ((flags | message.sys_flag) & sys_flag::compressed) != 0});
  }
}

void MessageBodies::read_grpc(const Exchange& exchange) {
  const auto add = [&](const Json& message) {
    if (!message.is_null()) {
      bodies_.push_back({Bytes(from_base64(text(message, "body")).value_or("")),
                         text(member(message, "system_properties"), "body_encoding") == "GZIP"});
    }
  };
  const Json request = wire::grpc_to_json(exchange.method, wire::Direction::request, exchange.request.view());
  std::ranges::for_each(items(request, "messages"), add);
  add(member(member(request, "recover_orphaned_transaction_command"), "message"));
  for (const Bytes& reply : exchange.replies) {
    add(member(wire::grpc_to_json(exchange.method, wire::Direction::reply, reply.view()), "message"));
  }
}

std::optional<std::string> MessageBodies::at(size_t index) const {
  if (index >= bodies_.size()) {
    return std::nullopt;
  }
  try {
    const std::string_view bytes = bodies_[index].bytes.view();
    return bodies_[index].compressed ? wire::decompress(bytes) : std::string(bytes);
  } catch (const DecodeError&) {
    return std::nullopt;
  }
}

void put_whole_body(JsonObject& message, std::string_view body) {
  if (is_utf8(body)) {
    message["body"] = body;
  } else {
    message["body_base64"] = to_base64(body);
  }
}

}  // namespace rmqconform::account
