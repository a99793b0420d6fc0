#pragma once

#include <optional>
#include <string>

#include "harness/scenario/catalogue.hpp"
#include "reports/run_lists.hpp"

namespace rmqconform {

// Our own list for the client of that name, if we have one.
inline std::optional<KnownFailures> published_list(const std::string& client_name) {
  const EmbeddedFile* ours = find_embedded(embedded_catalogue(), "known-failures/" + client_name + ".json");
  return ours == nullptr ? std::nullopt
                         : std::optional(KnownFailures(Document(std::string(ours->path), std::string(ours->content))));
}

// Our own list for the client of that name, or else the file of that name. No name gives no list.
inline std::optional<KnownFailures> read_known_failures(const std::string& name) {
  std::optional<KnownFailures> list = published_list(name);
  return list || name.empty() ? list : KnownFailures(Document::read(name));
}

}  // namespace rmqconform
