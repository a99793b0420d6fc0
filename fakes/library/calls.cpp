#include <algorithm>
#include <ostream>

#include "fakes/library/input.hpp"
#include "harness/control/journal_text.hpp"

namespace rmqconform {

Call::Call(const JsonInput& fields) {
  interpret(fields, "call", [this](const Json& value) { record_ = std::make_shared<Record>(Record{value}); });
}

std::string Call::text_of_fields() const {
  return compact(record_->fields);
}

std::string Call::text_at(std::string_view path) const {
  check_field_path(path);
  const std::vector<const Json*> values = values_at(record_->fields, path);
  return values.empty() ? "null" : compact(*values.front());
}

std::ostream& operator<<(std::ostream& out, const Call& call) {
  return out << control::journal_line(fields_of(call));
}

Calls Calls::where(const JsonInput& pattern) const {
  const Pattern wanted = pattern_from(pattern);
  Calls found;
  std::ranges::copy_if(*this, std::back_inserter(found),
                       [&](const Call& call) { return wanted.matches(fields_of(call)); });
  return found;
}

std::ostream& operator<<(std::ostream& out, const Calls& calls) {
  const size_t shown = std::min<size_t>(calls.size(), 20);
  out << calls.size() << (calls.size() == 1 ? " call" : " calls") << (shown < calls.size() ? ", ending with" : "");
  for (size_t index = calls.size() - shown; index < calls.size(); ++index) {
    out << "\n    " << calls[index];
  }
  return out << '\n';
}

}  // namespace rmqconform
