#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

namespace rmqconform {

struct Variant {
  std::string name;  // Empty for a file without variants.
  JsonObject parameters;

  std::string id_under(const std::string& file_id) const { return name.empty() ? file_id : file_id + "/" + name; }
  // The file with each "${parameter}" filled in. Throws ValueError at one that this variant does not set.
  Json fill(const Json& root) const;
};

// Every combination of the file's variant lists; at least one. Throws ValueError.
std::vector<Variant> variants_of(const Json& root);

}  // namespace rmqconform
