#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/server_version.hpp"
#include "captures/findings/finder.hpp"

namespace rmqconform::import {

// The part of a capture that an import needs. Everything in it has been through the redactor.
struct ImportInput {
  // In the order of `seq`. The last request on a connection that its server ended has `ended_by_server`, which is the
  // fault action that does the same. One that an outage cut off has `met_outage`.
  std::vector<Json> exchanges;
  std::vector<captures::Finding> findings;
  size_t idle_connections_closed = 0;  // By a server that stayed up.
  std::optional<ServerVersion> server;
  captures::ReadSummary summary;
  uint64_t chosen = 0;  // Exchanges of the client and the time that were asked for.
};

// Exchanges and their items, such as messages.
constexpr size_t most_imported_records = 300'000;

// Besides the exchanges in `options.times`, it keeps the last route and heartbeat of each kind before them. Throws
// UserError as soon as it would keep more than `limit`.
ImportInput read_for_import(const captures::CaptureSource& source, captures::ReadOptions options,
                            captures::Redactor& redactor, size_t limit = most_imported_records);

}  // namespace rmqconform::import
