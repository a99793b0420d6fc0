#include <algorithm>
#include <ostream>

#include "base/text.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/library/input.hpp"

namespace rmqconform {

const Json& Call::operator[](std::string_view path) const {
  static const Json absent;
  check_field_path(path);
  const std::vector<const Json*> values = values_at(fields, path);
  return values.empty() ? absent : *values.front();
}

std::ostream& operator<<(std::ostream& out, const Call& call) {
  out << '#' << integer(call.fields, "seq") << ' ' << summarize(call.fields);
  for (const Json& id : items(call.fields, "faults")) {
    out << " [" << printable(as_text(id)) << ']';
  }
  return out;
}

Calls Calls::where(const JsonInput& pattern) const {
  const Pattern wanted = pattern_from(pattern);
  Calls found;
  std::ranges::copy_if(*this, std::back_inserter(found), [&](const Call& call) { return wanted.matches(call.fields); });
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
