#include <google/protobuf/descriptor.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/util/json_util.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/wire/grpc.hpp"
#include "fakes/wire/rocketmq.pb.h"

namespace rmqconform::wire {
namespace {

namespace protobuf = google::protobuf;

// Otherwise a peer's invalid UTF-8 would print to our standard error.
[[maybe_unused]] const auto protobuf_logging = protobuf::SetLogHandler(nullptr);

std::unique_ptr<protobuf::Message> message_for(std::string_view method, Direction direction) {
  const auto* found = v2::Status::descriptor()->file()->service(0)->FindMethodByName(std::string(method));
  if (found == nullptr) {
    throw DecodeError("unknown gRPC method " + std::string(method));
  }
  const auto* type = direction == Direction::request ? found->input_type() : found->output_type();
  return std::unique_ptr<protobuf::Message>(protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

// The library's own JSON has 64-bit numbers as strings, which patterns could not compare, and is many times slower.
JsonObject message_to_json(const protobuf::Message& message);

// `index` is negative for a field that is not repeated.
Json field_to_json(const protobuf::Message& message, const protobuf::FieldDescriptor* field, int index) {
  using Field = protobuf::FieldDescriptor;
  using Reflection = protobuf::Reflection;
  const Reflection& reflection = *message.GetReflection();
  const auto get = [&](auto single, auto repeated) {
    return index < 0 ? (reflection.*single)(message, field) : (reflection.*repeated)(message, field, index);
  };
  switch (field->cpp_type()) {
    case Field::CPPTYPE_INT32:
      return get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32);
    case Field::CPPTYPE_INT64:
      return get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64);
    case Field::CPPTYPE_FLOAT:
      return get(&Reflection::GetFloat, &Reflection::GetRepeatedFloat);
    case Field::CPPTYPE_BOOL:
      return get(&Reflection::GetBool, &Reflection::GetRepeatedBool);
    case Field::CPPTYPE_STRING: {
      const std::string value = get(&Reflection::GetString, &Reflection::GetRepeatedString);
      return Json(field->type() == Field::TYPE_BYTES ? to_base64(value) : value);
    }
    case Field::CPPTYPE_ENUM: {
      const int number = get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue);
      const auto* named = field->enum_type()->FindValueByNumber(number);
      return named != nullptr ? Json(named->name()) : Json(number);
    }
    default:
      return message_to_json(index < 0 ? reflection.GetMessage(message, field)
                                       : reflection.GetRepeatedMessage(message, field, index));
  }
}

JsonObject message_to_json(const protobuf::Message& message) {
  const protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  JsonObject object;
  for (const auto* field : fields) {
    Json& value = object[field->name()];
    if (field->is_map()) {
      JsonObject& map = value.emplace_object();
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        const Json entry = field_to_json(message, field, i);
        map[text(entry, "key")] = text(entry, "value");
      }
    } else if (field->is_repeated()) {
      JsonArray& list = value.emplace_array();
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        list.push_back(field_to_json(message, field, i));
      }
    } else {
      value = field_to_json(message, field, -1);
    }
  }
  return object;
}

}  // namespace

Json grpc_to_json(std::string_view method, Direction direction, std::string_view message) {
  const auto parsed = message_for(method, direction);
  if (!parsed->ParseFromArray(message.data(), static_cast<int>(message.size()))) {
    throw DecodeError("the bytes are not a " + parsed->GetDescriptor()->name());
  }
  return message_to_json(*parsed);
}

std::string grpc_from_json(std::string_view method, Direction direction, const Json& value) {
  const auto message = message_for(method, direction);
  if (const auto status = protobuf::util::JsonStringToMessage(compact(value), message.get()); !status.ok()) {
    throw ValueError("", "not a " + message->GetDescriptor()->name() + ": " + std::string(status.message()));
  }
  return message->SerializeAsString();
}

std::string_view telemetry_command(std::string_view message) {
  v2::TelemetryCommand command;
  if (!command.ParseFromArray(message.data(), static_cast<int>(message.size()))) {
    return {};
  }
  const auto* field = v2::TelemetryCommand::descriptor()->FindFieldByNumber(command.command_case());
  return field != nullptr ? std::string_view(field->name()) : std::string_view();
}

}  // namespace rmqconform::wire
