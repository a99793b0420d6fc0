#pragma once

#include "fakes/journal/event_kinds.hpp"
#include "fakes/journal/field_table.hpp"

// Starts a row of a field table.
namespace rmqconform::field_rows {

constexpr wire::Protocol remoting = wire::Protocol::remoting;
constexpr wire::Protocol grpc = wire::Protocol::grpc;
constexpr std::string_view message_types = "UNSPECIFIED NORMAL FIFO DELAY TRANSACTION LITE PRIORITY";

inline Field text_field(const char* name, std::string_view meaning) {
  return {name, FieldType::text, meaning};
}
inline Field integer_field(const char* name, std::string_view meaning) {
  return {name, FieldType::integer, meaning};
}
inline Field number_field(const char* name, std::string_view meaning) {
  return {name, FieldType::number, meaning};
}
inline Field boolean_field(const char* name, std::string_view meaning) {
  return {name, FieldType::boolean, meaning};
}
inline Field list_field(const char* name, const FieldTable& items, std::string_view meaning) {
  return Field{name, FieldType::record, meaning}.holding(items).list();
}

}  // namespace rmqconform::field_rows
