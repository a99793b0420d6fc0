#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/server_version.hpp"
#include "fakes/faults/rule.hpp"

// The actions that change what a reply says. A changed reply keeps the shape that the real server gives its status.
namespace rmqconform::faults {

struct Reply {
  std::vector<Bytes> messages;     // One remoting frame, or gRPC messages; none if the back end was not asked.
  std::optional<int> grpc_status;  // A Telemetry stream ends only if this is set.
  std::string grpc_message;
  std::vector<Bytes> rest;  // Of a remoting frame that no rule will look at.
};

Reply rewrite(const Exchange& request, Reply reply, const Actions& actions, Side side, ServerVersion server);

// Takes out of a gRPC send or ack what `entries` refuses. Returns false if nothing is left for the back end.
bool remove_refused_entries(Exchange& request, const std::vector<StatusCodes>& entries);

// For rewrite(). `chosen` says, for each delivered message, whether to change it.
void set_remoting_status(const Exchange& request, std::vector<Bytes>& replies, const Actions& actions,
                         ServerVersion server);
void set_grpc_status(const Exchange& request, std::vector<Bytes>& replies, const Actions& actions,
                     bool entries_removed);
void edit_remoting_messages(Bytes& reply, const Json& changes, const std::vector<bool>& chosen);
void edit_grpc_messages(const Exchange& request, std::vector<Bytes>& replies, const Json& changes,
                        const std::vector<bool>& chosen);

}  // namespace rmqconform::faults
