#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "fakes/model/model.hpp"
#include "fakes/wire/back_end.hpp"

namespace rmqconform::proxy {

class Node;

// A client whose Telemetry stream is open.
struct ConnectedClient {
  std::string id;
  std::string node;
  std::string address;
  std::string language;
  std::string version;
  std::string type;   // Such as "PRODUCER" or "PUSH_CONSUMER".
  std::string group;  // Empty for a producer.
  std::vector<std::string> topics;
};

// A cluster's gRPC proxies. They keep what they know of their clients; all else is the model's, which must outlive
// them.
class Proxies {
 public:
  // Takes those of `nodes` that are proxies.
  Proxies(model::Model& model, const std::vector<wire::Node>& nodes);
  ~Proxies();
  Proxies(const Proxies&) = delete;
  Proxies& operator=(const Proxies&) = delete;

  // These three take the name of a proxy node. push() is its share of that command, and says how many it told.
  wire::GrpcService& service(std::string_view node);
  int64_t push(std::string_view node, const Json& arguments);
  void forget(std::string_view node);

  // Forgets the messages that push consumers hold. Open transactions stay known, so that a producer can still end one.
  void stop_renewing();
  void refresh_sessions();
  std::vector<ConnectedClient> clients() const;

 private:
  Node& named(std::string_view node);

  std::vector<std::unique_ptr<Node>> nodes_;
};

}  // namespace rmqconform::proxy
