#pragma once

#include "fakes/journal/journal.hpp"
#include "harness/control/http.hpp"
#include "harness/control/target.hpp"

namespace rmqconform::control {

enum class Entries : uint8_t { exchanges, events };

// Answers GET /journal or GET /events, waiting if the query says so. Throws UserError at a bad query.
Response query_journal(const Journal& journal, Entries entries, Query query, const Request& request);

}  // namespace rmqconform::control
