#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/journal/field_table.hpp"

namespace rmqconform {
namespace {

constexpr std::string_view reference_introduction = R"(# Fields

These are all the fields that a [pattern](exchanges.md#patterns) or a check can name. `rmqconform explain fields` prints
this page from the tables in the program.

A field that a record does not carry is absent, and so is an empty list. "In" names the operations or events that can
have the field. `result.send` is the result of a `send` call. "Can be missing" marks a field that is also absent in a
correct run, for example `status` after a call that threw.
)";

template <class Names>
std::string as_code(const Names& names) {
  return names.empty() ? "" : fmt::format("`{}`", fmt::join(names, "`, `"));
}

std::string type_in_words(const Field& field) {
  if (field.inner != nullptr) {
    std::string anchor = lower(field.inner->title);
    std::ranges::replace(anchor, ' ', '-');
    return fmt::format("[{}](#{})", field.is_list ? "list" : "object", anchor);
  }
  constexpr std::array words = {"text", "integer", "number", "boolean", "object", "object of texts", "raw", "any"};
  const std::string type = field.values.empty() ? words.at(static_cast<size_t>(field.type)) : as_code(field.values);
  return (field.is_list ? "list of " : "") + type;
}

std::string owners_in_words(const Field& field) {
  std::string owners = field.non_owners.empty() ? as_code(field.owners) : "all but " + as_code(field.non_owners);
  owners = owners.empty() ? "all" : owners;
  return field.protocol
             ? fmt::format("{}; {} only", owners, field.protocol == wire::Protocol::grpc ? "gRPC" : "remoting")
             : owners;
}

}  // namespace

std::string field_reference() {
  std::string page(reference_introduction);
  std::vector<const FieldTable*> tables = {&exchange_fields(), &event_fields()};
  for (size_t index = 0; index < tables.size(); ++index) {
    const FieldTable& table = *tables[index];
    page += fmt::format("\n## {}\n\n| Field | Type | In | Can be missing | Meaning |\n|---|---|---|---|---|\n",
                        table.title);
    for (const Field& field : table.fields) {
      page += fmt::format("| `{}` | {} | {} | {} | {} |\n", field.name, type_in_words(field), owners_in_words(field),
                          field.shows_result ? "yes" : "", field.meaning);
      if (field.inner != nullptr && std::ranges::find(tables, field.inner) == tables.end()) {
        tables.push_back(field.inner);
      }
    }
  }
  return page;
}

}  // namespace rmqconform
