#include "fakes/journal/grpc_schema.hpp"

#include <google/protobuf/descriptor.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/wire/rocketmq.pb.h"

namespace rmqconform {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

const google::protobuf::ServiceDescriptor& messaging_service() {
  return *v2::Status::descriptor()->file()->service(0);
}

// One method asks for each of the three offsets.
bool serves(const std::string& method_or_command, std::string_view operation) {
  const std::string_view its_own = wire::operation_of(method_or_command);
  return its_own == operation ||
         (its_own == "search_offset" && (operation == "min_offset" || operation == "max_offset"));
}

Field field_like(const FieldDescriptor& described) {
  Field field{.name = described.name(), .protocol = wire::Protocol::grpc, .is_list = described.is_repeated()};
  switch (described.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      break;
    case FieldDescriptor::CPPTYPE_ENUM:
      for (int index = 0; index < described.enum_type()->value_count(); ++index) {
        field.values.push_back(described.enum_type()->value(index)->name());
      }
      break;
    case FieldDescriptor::CPPTYPE_BOOL:
      field.type = FieldType::boolean;
      break;
    case FieldDescriptor::CPPTYPE_MESSAGE:
      field.type = FieldType::raw;
      break;
    default:
      field.type = FieldType::number;
  }
  // Protobuf leaves out a zero, a false and an enum's first value.
  field.shows_result = field.type == FieldType::number || field.type == FieldType::boolean || !field.values.empty();
  return field;
}

Field field_in(std::vector<const Descriptor*> types, std::span<const std::string_view> path) {
  Field found{.type = FieldType::raw, .protocol = wire::Protocol::grpc};
  for (const std::string_view part : path) {
    if (to_integer(part)) {
      continue;
    }
    std::vector<std::string> known;
    bool exists = false;
    for (const Descriptor* type : std::exchange(types, {})) {
      for (int index = 0; index < type->field_count(); ++index) {
        const FieldDescriptor& field = *type->field(index);
        known.push_back(field.name());
        if (field.name() != part) {
          continue;
        }
        if (field.is_map()) {
          return {.name = field.name(), .type = FieldType::any, .protocol = wire::Protocol::grpc};
        }
        exists = true;
        found = field_like(field);
        types.insert(types.end(), field.message_type() != nullptr ? 1 : 0, field.message_type());
      }
    }
    if (!exists) {
      throw ValueError("", unknown_name("field of the raw message", part, known));
    }
  }
  return found;
}

}  // namespace

std::vector<std::string> grpc_method_names() {
  std::vector<std::string> names;
  for (int index = 0; index < messaging_service().method_count(); ++index) {
    names.push_back(messaging_service().method(index)->name());
  }
  return names;
}

std::vector<std::string> telemetry_command_names() {
  const auto& commands = *v2::TelemetryCommand::descriptor()->oneof_decl(0);
  std::vector<std::string> names;
  for (int index = 0; index < commands.field_count(); ++index) {
    names.push_back(commands.field(index)->name());
  }
  return names;
}

bool protocol_has(wire::Protocol protocol, std::string_view operation) {
  const auto gives_it = [&](const std::string& name) { return serves(name, operation); };
  if (protocol == wire::Protocol::remoting) {
    return std::ranges::count(split("settings dead_letter stack_trace stack_trace_result verify_result reconnect", ' '),
                              operation) == 0;
  }
  return operation == "unknown" || std::ranges::any_of(grpc_method_names(), gives_it) ||
         std::ranges::any_of(telemetry_command_names(), gives_it);
}

Field grpc_raw_field(const std::vector<std::string>& operations, wire::Direction direction,
                     std::span<const std::string_view> path) {
  const auto is_wanted = [&](const std::string& method_or_command) {
    return operations.empty() || std::ranges::any_of(operations, [&](const std::string& wanted) {
             return serves(method_or_command, wanted);
           });
  };
  std::vector<const Descriptor*> types;
  for (int index = 0; index < messaging_service().method_count(); ++index) {
    if (const auto& method = *messaging_service().method(index); is_wanted(method.name())) {
      types.push_back(direction == wire::Direction::request ? method.input_type() : method.output_type());
    }
  }
  if (std::ranges::any_of(telemetry_command_names(), is_wanted)) {
    types.push_back(v2::TelemetryCommand::descriptor());
  }
  return field_in(std::move(types), path);
}

}  // namespace rmqconform
