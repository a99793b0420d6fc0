#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "fakes/wire/service.hpp"

namespace rmqconform::wire {

enum class Role : uint8_t { nameserver, broker, proxy };

// One server that clients can connect to.
struct Node {
  std::string name;
  Role role = Role::broker;
  std::string broker;  // Masters and their slaves share this name.
  int broker_id = 0;   // 0 for a master.
  Address advertised;
  ServerVersion server = ServerVersion::v5_5;
  std::string ip;                              // Of `advertised`, whose host may be a name. Message records need it.
  std::optional<Address> remoting_advertised;  // A proxy's second port, for remoting clients.
};

// What answers requests behind the journal and the fault rules: the model, or a real cluster.
class BackEnd {
 public:
  virtual ~BackEnd() = default;
  virtual RemotingService& remoting(const Node& node) = 0;
  virtual GrpcService& grpc(const Node& node) = 0;

  // The commands of docs/reference/cluster.md that concern state, `push`, `forget` and `reset` among them, with
  // arguments that fit their schema. Throws ValueError, and then has changed nothing.
  virtual Json command(std::string_view name, const Json& arguments) = 0;
  virtual void end_polls() = 0;
};

}  // namespace rmqconform::wire
