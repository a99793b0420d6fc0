#include "fakes/journal/field_table.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rmqconform {

bool Field::belongs_to(std::string_view owner) const {
  // What every result has, the result of each call has too.
  const auto lists_it = [&](const std::vector<std::string_view>& list) {
    return std::ranges::any_of(
        list, [&](std::string_view listed) { return listed == owner || listed == owner.substr(0, owner.find('.')); });
  };
  return (owners.empty() || lists_it(owners)) && !lists_it(non_owners);
}

Field Field::of(std::string_view list) && {
  std::ranges::copy(split(list, ' '), std::back_inserter(owners));
  return std::move(*this);
}

Field Field::except(std::string_view list) && {
  non_owners = split(list, ' ');
  return std::move(*this);
}

Field Field::one_of(std::string_view list) && {
  for (const std::string_view value : split(list, ' ')) {
    values.emplace_back(value);
  }
  return std::move(*this);
}

Field Field::naming(NameKind kind) && {
  names = kind;
  return std::move(*this);
}

Field Field::only(wire::Protocol its_protocol) && {
  protocol = its_protocol;
  return std::move(*this);
}

Field Field::holding(const FieldTable& table) && {
  inner = &table;
  return std::move(*this);
}

Field Field::from(double its_least) && {
  least = its_least;
  return std::move(*this);
}

Field Field::list() && {
  is_list = true;
  return std::move(*this);
}

Field Field::result() && {
  shows_result = true;
  return std::move(*this);
}

Field Field::fixed() && {
  is_fixed = true;
  return std::move(*this);
}

const Field* FieldTable::find(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

}  // namespace rmqconform
