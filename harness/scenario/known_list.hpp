#pragma once

#include <optional>
#include <string>

#include "harness/scenario/catalogue.hpp"
#include "reports/known_failures.hpp"

namespace rmqconform {

// Our own list for the client of that name, or else the file of that name. No name gives no list.
inline std::optional<KnownFailures> read_known_failures(const std::string& name) {
  if (name.empty()) {
    return std::nullopt;
  }
  const EmbeddedFile* ours = find_embedded(embedded_catalogue(), "known-failures/" + name + ".json");
  return KnownFailures(ours != nullptr ? Document(std::string(ours->path), std::string(ours->content))
                                       : Document::read(name));
}

}  // namespace rmqconform
