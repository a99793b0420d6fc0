#include "reports/format_version.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/schema.hpp"

namespace rmqconform {

void check_format(const Json& root, std::string_view kind, std::string_view schema_file) {
  if (!has(root, "schema")) {
    throw ValueError("", fmt::format("not a {}: it lacks \"schema\": {}", kind, format_version));
  }
  if (const int64_t version = integer(root, "schema"); version != format_version) {
    throw ValueError("/schema", fmt::format("this {} has schema {}, but this rmqconform reads schema {}{}", kind,
                                            compact(member(root, "schema")), format_version,
                                            version > format_version ? "; use a later rmqconform" : ""));
  }
  check_schema(root, schema_file);
}

}  // namespace rmqconform
