#include "fakes/commands/message_query.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/wire/compression.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform {
namespace {

std::string inflated_body(const Message& message) {
  try {
    if ((message.sys_flag & sys_flag::compressed) != 0) {
      return wire::decompress(message.body.view());
    }
  } catch (const DecodeError&) {
    return std::string(message.body.view());  // The field `malformed` says why.
  }
  return std::string(message.body.view());
}

}  // namespace

std::string StoredMessage::position() const {
  return fmt::format("{}:{}", broker, message->log_offset);
}

JsonObject StoredMessage::describe(bool whole_body) const {
  JsonObject fields = describe_stored(*message);
  fields["broker"] = broker;
  if (whole_body) {
    if (const std::string body = inflated_body(*message); is_utf8(body)) {
      fields["body"] = body;
    } else {
      fields["body_base64"] = to_base64(body);
    }
  }
  return fields;
}

MessageQuery MessageQuery::from(const Json& arguments) {
  MessageQuery query{.topic = text(arguments, "topic"),
                     .id = text(arguments, "id"),
                     .key = text(arguments, "key"),
                     .limit = static_cast<size_t>(integer(arguments, "limit", INT64_MAX))};
  if (has(arguments, "after")) {
    const std::string after = text(arguments, "after");
    const size_t colon = after.rfind(':');
    const auto log_offset = colon == std::string::npos ? std::nullopt : to_integer(after.substr(colon + 1));
    if (!log_offset || colon == 0) {
      throw ValueError("/after", R"("after" takes a message's broker and log_offset, as in "broker-a:4096")");
    }
    query.after_broker = after.substr(0, colon);
    query.after_log_offset = *log_offset;
  }
  return query;
}

bool MessageQuery::matches(const Message& message) const {
  const Properties& properties = message.properties;
  return (topic.empty() || message.topic == topic) &&
         (key.empty() || std::ranges::count(split(properties.get("KEYS"), ' '), key) != 0) &&
         (id.empty() || properties.get("UNIQ_KEY") == id || properties.get("ORIGIN_MESSAGE_ID") == id ||
          wire::encode_offset_id(message.store_host, message.log_offset) == id);
}

std::string id_of(const Message& stored) {
  const std::string_view own = stored.properties.get("UNIQ_KEY");
  return own.empty() ? wire::encode_offset_id(stored.store_host, stored.log_offset) : std::string(own);
}

}  // namespace rmqconform
