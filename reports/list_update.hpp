#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/known_failures.hpp"

namespace rmqconform {

struct ListSources {
  std::optional<KnownFailures> old_list;
  std::optional<KnownFailures> published;  // Ours for the client, to take causes from.
  std::vector<std::string> existing_ids;   // With these, a glob can be replaced by the ids that it still needs.
};

struct ListUpdate {
  std::string text;
  size_t entries = 0;
  size_t added = 0;
  size_t removed = 0;
  size_t narrowed = 0;
  size_t unexamined = 0;           // Entries that have no cause yet.
  std::vector<std::string> notes;  // What the user should look at.
};

// The client that a list made from these reports is for. Throws UserError if that is not clear.
std::string client_to_list(const std::vector<Report>& reports, const std::optional<KnownFailures>& old_list);

// A list that accepts every failed check of the reports. An old entry changes only if the reports judged it, and the
// old list's comments and causes stay. Throws UserError.
ListUpdate update_known_failures(const std::vector<Report>& reports, const ListSources& sources);

}  // namespace rmqconform
