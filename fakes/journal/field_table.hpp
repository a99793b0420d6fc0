#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fakes/wire/operations.hpp"

// Each kind of record has one table of its fields. Patterns, checks, mutants and docs/reference/fields.md all come from
// these tables.
namespace rmqconform {

enum class FieldType : uint8_t {
  text,
  integer,
  number,
  boolean,
  record,  // An object with the fields of `inner`.
  map,     // An object of texts, with any keys.
  raw,     // In the protocol's own form.
  any,
};

// What a text field holds, where that limits its values.
enum class NameKind : uint8_t {
  none,
  prose,  // A sentence, such as an error's text.
  status,
  grpc_status,
  operation,
  // Only a scenario knows which of these exist.
  topic,
  group,
  node,
  broker,
  rule,
  step,
  client,
  content,  // Something that the application put into a message.
};

struct FieldTable;

struct Field {
  std::string name;
  FieldType type = FieldType::text;
  std::string_view meaning;
  std::vector<std::string_view> owners;      // The operations or events that have it; empty for all.
  std::vector<std::string_view> non_owners;  // Those that lack it, where that list is shorter.
  std::vector<std::string> values;           // All that it can hold; empty for any.
  NameKind names = NameKind::none;
  std::optional<wire::Protocol> protocol;  // If only one has it.
  const FieldTable* inner = nullptr;
  double least = -std::numeric_limits<double>::infinity();
  bool is_list = false;
  bool shows_result =
      false;              // It is absent in a correct run too: its absence tells how a call went, or what was chosen.
  bool is_fixed = false;  // No client could change it.

  bool belongs_to(std::string_view owner) const;

  // For writing the tables. Lists are separated by spaces.
  Field of(std::string_view list) &&;
  Field except(std::string_view list) &&;
  Field one_of(std::string_view list) &&;
  Field naming(NameKind kind) &&;
  Field only(wire::Protocol its_protocol) &&;
  Field holding(const FieldTable& table) &&;
  Field from(double its_least) &&;
  Field list() &&;
  Field result() &&;
  Field fixed() &&;
};

struct FieldTable {
  std::string_view title;
  std::vector<Field> fields;

  const Field* find(std::string_view name) const;
};

const FieldTable& exchange_fields();
// The owner of a field is a kind of event, or "result.CALL" for the results of one call.
const FieldTable& event_fields();
// Owned by the operations and events that carry messages.
const FieldTable& message_fields();
const FieldTable& receipt_fields();
const FieldTable& queue_fields();

// The tables as a Markdown page.
std::string field_reference();

}  // namespace rmqconform
