#include "fakes/faults/edits.hpp"

#include <google/protobuf/descriptor.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/message.hpp"
#include "base/text.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/remoting.hpp"

namespace rmqconform::faults {
namespace {

namespace protobuf = google::protobuf;

// The first part of a dotted path, and the rest.
std::pair<std::string_view, std::string_view> split_first(std::string_view path) {
  const size_t dot = path.find('.');
  return {path.substr(0, dot), dot == std::string_view::npos ? std::string_view() : path.substr(dot + 1)};
}

std::string as_field_text(const Json& value) {
  return value.is_string() ? std::string(as_text(value)) : compact(value);
}

void check_remoting_edit(std::string_view path, const Json& value) {
  const auto [part, rest] = split_first(path);
  const std::vector<std::string> parts = {"body",   "code",       "fields", "language",
                                          "opaque", "properties", "remark", "version"};
  if (std::ranges::find(parts, part) == parts.end()) {
    throw ValueError("", unknown_name("part of a remoting frame", part, parts));
  }
  if (part != "body" && (part == "fields" || part == "properties") == rest.empty()) {
    throw ValueError("", rest.empty() ? "name one of them, as in \"fields.topic\"" : "this has no parts");
  }
  if ((part == "code" || part == "opaque" || part == "version") && !value.is_int64()) {
    throw ValueError("", "this must be an integer");
  }
}

void edit_properties(wire::Frame& frame, std::string_view name, const Json& value) {
  const std::string_view field = frame.find("i") != nullptr ? "i" : "properties";
  Properties properties{std::string(frame.get(field))};
  if (value.is_null()) {
    properties.erase(name);
  } else {
    properties.set(name, as_field_text(value));
  }
  frame.set(field, properties.encoded());
}

void edit_body(wire::Frame& frame, std::string_view path, const Json& value) {
  if (path.empty() && (value.is_null() || value.is_string())) {
    frame.body = Bytes(std::string(as_text(value)));
  } else if (path.empty()) {
    frame.body = Bytes(wire::write_loose_json(value, wire::broker_ids_in(frame.body.view())));
  } else if (frame.body.view().starts_with('{')) {
    Json body = wire::parse_loose_json(frame.body.view());
    set_path(body, path, value);
    frame.body = Bytes(wire::write_loose_json(body, wire::broker_ids_in(frame.body.view())));
  }
}

Bytes edit_frame(const Bytes& bytes, const JsonObject& edits) {
  wire::Frame frame = wire::decode_frame(bytes);
  for (const auto& edit : edits) {
    const auto [part, rest] = split_first(edit.key());
    const Json& value = edit.value();
    if (part == "body") {
      edit_body(frame, rest, value);
    } else if (part == "properties") {
      edit_properties(frame, rest, value);
    } else if (part == "fields" && value.is_null()) {
      frame.erase(rest);
    } else if (part == "fields") {
      frame.set(rest, as_field_text(value));
    } else if (part == "remark" || part == "language") {
      (part == "remark" ? frame.remark : frame.language) = as_text(value);
    } else {
      int32_t& number = part == "code" ? frame.code : (part == "opaque" ? frame.opaque : frame.version);
      number = static_cast<int32_t>(as_integer(value));
    }
  }
  return Bytes(wire::encode_frame(frame));
}

// A message of this type that holds only `value` at `path`.
Json sample_message(const protobuf::Descriptor& type, std::string_view path, const Json& value) {
  auto [name, rest] = split_first(path);
  const protobuf::FieldDescriptor* field = type.FindFieldByName(std::string(name));
  if (field == nullptr) {
    std::vector<std::string> known;
    known.reserve(static_cast<size_t>(type.field_count()));
    for (int i = 0; i < type.field_count(); ++i) {
      known.push_back(type.field(i)->name());
    }
    throw ValueError("", unknown_name("field of " + type.name(), name, known));
  }
  const bool picks_items = field->is_repeated() && !field->is_map() && !rest.empty();
  if (picks_items && to_integer(split_first(rest).first)) {
    rest = split_first(rest).second;
  }
  if (!rest.empty() && field->message_type() == nullptr) {
    throw ValueError("", "\"" + field->name() + "\" has no parts");
  }
  Json inner = value;
  if (!rest.empty()) {
    inner = field->is_map() ? JsonObject{{rest, value}} : sample_message(*field->message_type(), rest, value);
  }
  return value.is_null() ? JsonObject() : JsonObject{{name, picks_items ? Json(JsonArray(1, inner)) : inner}};
}

void check_grpc_edit(std::string_view path, const Json& value, wire::Direction direction,
                     const std::vector<std::string_view>& operations) {
  const auto [first, rest] = split_first(path);
  if (direction == wire::Direction::request && first == "metadata" && !rest.empty()) {
    return;
  }
  const auto* service = protobuf::DescriptorPool::generated_pool()->FindServiceByName("rmqconform.v2.MessagingService");
  std::vector<const protobuf::MethodDescriptor*> methods;
  for (int i = 0; i < service->method_count(); ++i) {
    if (std::ranges::find(operations, wire::operation_of(service->method(i)->name())) != operations.end()) {
      methods.push_back(service->method(i));
    }
  }
  if (methods.empty()) {
    methods.push_back(service->FindMethodByName("Telemetry"));
  }
  std::exception_ptr first_refusal;
  for (const auto* method : methods) {
    const bool indexed = direction == wire::Direction::reply && wire::operation_of(method->name()) == "receive" &&
                         to_integer(first).has_value();
    const auto& type = *(direction == wire::Direction::request ? method->input_type() : method->output_type());
    try {
      if (!indexed || !rest.empty()) {
        wire::grpc_from_json(method->name(), direction, sample_message(type, indexed ? rest : path, value));
      } else if (!value.is_null()) {
        wire::grpc_from_json(method->name(), direction, value);
      }
      return;
    } catch (const ValueError&) {
      first_refusal = first_refusal ? first_refusal : std::current_exception();
    }
  }
  std::rethrow_exception(first_refusal);
}

void edit_metadata(Exchange& exchange, std::string_view key, const Json& value) {
  wire::Metadata metadata = *exchange.metadata;
  std::erase_if(metadata, [&](const auto& entry) { return entry.first == key; });
  if (!value.is_null()) {
    metadata.emplace_back(key, as_field_text(value));
  }
  exchange.metadata = std::make_shared<const wire::Metadata>(std::move(metadata));
}

// Each message of a stream holds one thing, so a path without an index passes over those that hold another.
void edit_stream(Json& stream, std::string_view path, const Json& value) {
  const auto [first, rest] = split_first(path);
  if (to_integer(first)) {
    set_path(stream, path, value);
    return;
  }
  JsonArray kept;
  for (Json& message : stream.get_array()) {
    if (has(message, first)) {
      set_path(message, path, value);
    }
    if (!message.get_object().empty()) {
      kept.push_back(std::move(message));
    }
  }
  stream = std::move(kept);
}

}  // namespace

void set_path(Json& target, std::string_view path, const Json& value) {
  const auto [part, rest] = split_first(path);
  if (auto* list = target.if_array()) {
    const auto index = to_integer(part);
    if (!index) {
      std::ranges::for_each(*list, [&](Json& item) { set_path(item, path, value); });
    } else if (Json* item = list->if_contains(static_cast<size_t>(*index)); item == nullptr) {
      return;
    } else if (!rest.empty()) {
      set_path(*item, rest, value);
    } else if (value.is_null()) {
      list->erase(item);
    } else {
      *item = value;
    }
    return;
  }
  if (value.is_null() && !has(target, part)) {
    return;
  }
  JsonObject& object = target.is_object() ? target.get_object() : target.emplace_object();
  if (!rest.empty()) {
    set_path(object[part], rest, value);
  } else if (value.is_null()) {
    object.erase(part);
  } else {
    object[part] = value;
  }
}

void check_edits(const Json& edits, wire::Direction direction, const std::vector<std::string_view>& operations) {
  for (const auto& edit : members(edits, "remoting")) {
    within("/remoting/" + std::string(edit.key()), [&] { check_remoting_edit(edit.key(), edit.value()); });
  }
  for (const auto& edit : members(edits, "grpc")) {
    within("/grpc/" + std::string(edit.key()),
           [&] { check_grpc_edit(edit.key(), edit.value(), direction, operations); });
  }
}

void edit_request(Exchange& exchange, const Json& edits) {
  if (edits.is_null()) {
    return;
  }
  if (exchange.protocol == wire::Protocol::remoting) {
    exchange.request = edit_frame(exchange.request, members(edits, "remoting"));
    exchange.op = wire::operation_of(wire::decode_frame(exchange.request).code);
    return;
  }
  Json request = wire::grpc_to_json(exchange.method, wire::Direction::request, exchange.request.view());
  for (const auto& edit : members(edits, "grpc")) {
    if (const auto [first, rest] = split_first(edit.key()); first == "metadata") {
      edit_metadata(exchange, rest, edit.value());
    } else {
      set_path(request, edit.key(), edit.value());
    }
  }
  exchange.request = Bytes(wire::grpc_from_json(exchange.method, wire::Direction::request, request));
}

void edit_replies(const Exchange& exchange, std::vector<Bytes>& replies, const Json& edits) {
  if (edits.is_null() || replies.empty()) {
    return;
  }
  if (exchange.protocol == wire::Protocol::remoting) {
    replies.front() = edit_frame(replies.front(), members(edits, "remoting"));
    return;
  }
  Json stream = JsonArray();
  for (const Bytes& reply : replies) {
    stream.get_array().push_back(wire::grpc_to_json(exchange.method, wire::Direction::reply, reply.view()));
  }
  for (const auto& edit : members(edits, "grpc")) {
    if (exchange.op == "receive") {
      edit_stream(stream, edit.key(), edit.value());
    } else {
      set_path(stream, edit.key(), edit.value());
    }
  }
  replies.clear();
  for (const Json& message : stream.get_array()) {
    replies.emplace_back(wire::grpc_from_json(exchange.method, wire::Direction::reply, message));
  }
}

}  // namespace rmqconform::faults
