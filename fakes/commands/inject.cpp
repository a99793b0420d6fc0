#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/commands/handlers.hpp"
#include "fakes/commands/message_query.hpp"
#include "fakes/model/sending.hpp"
#include "fakes/wire/compression.hpp"

namespace rmqconform::commands {
namespace {

std::string injected_body(const Json& arguments) {
  if (has(arguments, "body_base64") == (has(arguments, "body") || has(arguments, "body_size"))) {
    throw ValueError("", R"(a message needs exactly one of "body_base64" and "body", which "body_size" pads or makes)");
  }
  if (!has(arguments, "body_base64")) {
    std::string body = text(arguments, "body");
    const auto size = static_cast<size_t>(integer(arguments, "body_size", static_cast<int64_t>(body.size())));
    body.resize(size, body.empty() ? 'x' : '.');
    return body;
  }
  auto decoded = from_base64(text(arguments, "body_base64"));
  if (!decoded) {
    throw ValueError("/body_base64", "this is not base64");
  }
  return std::move(*decoded);
}

Properties injected_properties(const Json& arguments) {
  Properties properties;
  const auto put = [&](std::string_view argument, std::string_view key, const Json& value) {
    const std::string written = value.is_number() ? std::to_string(as_integer(value)) : std::string(as_text(value));
    if ((std::string(key) + written).find_first_of("\x01\x02") != std::string::npos) {
      throw ValueError(fmt::format("/{}", argument), "the bytes 1 and 2 separate properties, so none can hold them");
    }
    if (!written.empty()) {
      properties.set(key, written);
    }
  };
  for (const auto& property : members(arguments, "properties")) {
    put("properties", property.key(), property.value());
  }
  put("keys", "KEYS", Json(join(names_in(member(arguments, "keys")), " ")));
  for (const auto& [argument, key] :
       std::initializer_list<std::pair<std::string_view, std::string_view>>{{"tag", "TAGS"},
                                                                            {"message_group", "__SHARDINGKEY"},
                                                                            {"lite_topic", "__LITE_TOPIC"},
                                                                            {"deliver_at_ms", "TIMER_DELIVER_MS"},
                                                                            {"priority", "_SYS_MSG_PRIORITY_"}}) {
    put(argument, key, member(arguments, argument));
  }
  return properties;
}

Address injected_born_host(const Json& arguments) {
  const auto is_literal = [](const Address& address) {
    in6_addr bytes{};
    return inet_pton(address.is_ipv6() ? AF_INET6 : AF_INET, address.host.c_str(), &bytes) == 1;
  };
  const Address without_port{text(arguments, "born_host", "127.0.0.1")};
  const auto address = is_literal(without_port) ? without_port : Address::parse(without_port.host);
  if (!address || !is_literal(*address)) {
    throw ValueError("/born_host",
                     fmt::format("\"{}\" is not an IP address, with or without a port", without_port.host));
  }
  return *address;
}

}  // namespace

Message injected_message(const Json& arguments, int64_t now_ms) {
  Message message{.topic = text(arguments, "topic"),
                  .body = Bytes(injected_body(arguments)),
                  .properties = injected_properties(arguments),
                  .flag = static_cast<int32_t>(integer(arguments, "flag")),
                  .queue_id = static_cast<int32_t>(integer(arguments, "queue")),
                  .born_ms = now_ms,
                  .born_host = injected_born_host(arguments)};
  if (const auto codec = wire::codec_named(text(arguments, "compression"))) {
    message.body = Bytes(wire::compress(*codec, message.body.view()));
    message.sys_flag = wire::sys_flag_of(*codec);
  }
  if (has(arguments, "cut")) {
    message.body = Bytes(std::string(message.body.view().substr(0, static_cast<size_t>(integer(arguments, "cut")))));
  }
  return message;
}

Json inject(model::Model& model, const Json& arguments) {
  model::Broker& holder = *brokers_with_topic(model, arguments, "topic").front();
  Message message = injected_message(arguments, model.now());
  if (!message.properties.find("UNIQ_KEY")) {
    message.properties.set("UNIQ_KEY", model.new_message_id());
  }
  require_queue(message.topic, holder.find_topic(message.topic)->read_queues, holder.name, message.queue_id);
  const model::MessagePtr stored = refusal_at("", [&] { return model::send(holder, std::move(message)).stored; });
  const bool is_waiting = holder.is_system_topic(stored->topic) && stored->topic != text(arguments, "topic");
  return StoredMessage{holder.name, is_waiting ? std::make_shared<Message>(model::with_real_address(*stored)) : stored}
      .describe();
}

}  // namespace rmqconform::commands
