#include "fakes/broker/request.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::broker {
namespace {

[[noreturn]] void refuse_missing(std::string_view field) {
  throw model::Refusal(model::Code::system_error, fmt::format("the custom field <{}> is null", field));
}

}  // namespace

std::string_view Request::text(std::string_view field) const {
  const std::string* value = frame.find(field);
  if (value == nullptr) {
    refuse_missing(field);
  }
  return *value;
}

std::optional<int64_t> Request::optional_number(std::string_view field) const {
  return to_integer(frame.get(field));
}

int64_t Request::number(std::string_view field) const {
  const auto value = optional_number(field);
  if (!value) {
    refuse_missing(field);
  }
  return *value;
}

int32_t Request::small_number(std::string_view field) const {
  const int64_t value = number(field);
  if (value < INT32_MIN || value > INT32_MAX) {
    refuse_missing(field);
  }
  return static_cast<int32_t>(value);
}

std::optional<int32_t> Request::optional_small_number(std::string_view field) const {
  return optional_number(field) ? std::optional(small_number(field)) : std::nullopt;
}

bool Request::flag(std::string_view field, bool fallback) const {
  const std::string* value = frame.find(field);
  return value != nullptr ? lower(*value) == "true" : fallback;
}

JsonObject Request::in_dialect(JsonObject object, std::initializer_list<std::string_view> fields_of_5) const {
  for (const std::string_view key :
       dialect().has_fields_of_5 ? std::initializer_list<std::string_view>() : fields_of_5) {
    object.erase(key);
  }
  return object;
}

Json Request::body() const {
  return wire::parse_loose_json(frame.body.view());
}

wire::Frame Request::success(const Json& reply_body) const {
  wire::Frame answer = success();
  answer.body = Bytes(wire::write_loose_json(reply_body));
  return answer;
}

wire::Frame Request::success(const std::vector<model::MessagePtr>& messages) const {
  size_t size = 0;
  for (const model::MessagePtr& message : messages) {
    size += static_cast<size_t>(record_size(*message)) - (model::is_large(*message) ? message->body.size() : 0);
  }
  wire::Frame answer = success();
  std::string records;
  records.reserve(size);
  for (const model::MessagePtr& message : messages) {
    wire::append_record_head(records, *message, broker.store.body_crc(*message));
    if (model::is_large(*message)) {
      answer.more_body.emplace_back(std::exchange(records, {}));
      answer.more_body.push_back(message->body);
    } else {
      records += message->body.view();
    }
    wire::append_record_tail(records, *message);
  }
  (answer.more_body.empty() ? answer.body : answer.more_body.emplace_back()) = Bytes(std::move(records));
  return answer;
}

wire::Frame Request::refusal(const model::Refusal& refused) const {
  const model::Code code =
      refused.code() == model::Code::invalid_parameter ? dialect().invalid_parameter : refused.code();
  return wire::reply_to(frame, static_cast<int32_t>(code), refused.what());
}

void hold(Request& request, std::vector<std::string> topics, int32_t queue_id, int64_t timeout_ms,
          std::function<Answer(Request& held, bool last_chance)> attempt) {
  struct Held {
    wire::Frame frame;
    Peer peer;
    wire::RemotingReply reply;
    model::Waiters::Id id = 0;
  };
  const auto held = std::make_shared<Held>(Held{request.frame, request.peer, std::move(request.reply)});
  held->frame.body = {};
  Node& node = request.node;
  held->id = node.state.waiters.add(std::move(topics), queue_id, timeout_ms,
                                    [&node, held, attempt = std::move(attempt)](bool last_chance) {
                                      Request again{node, node.state, held->frame, held->peer, held->reply};
                                      Answer answer = attempt(again, last_chance);
                                      if (answer) {
                                        node.clients.release(*held->peer, held->id);
                                        held->reply(std::move(*answer));
                                      }
                                      return answer.has_value();
                                    });
  node.clients.hold(*held->peer, held->id);
}

}  // namespace rmqconform::broker
