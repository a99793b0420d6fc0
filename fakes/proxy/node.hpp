#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "fakes/model/model.hpp"
#include "fakes/proxy/open_transactions.hpp"
#include "fakes/proxy/sessions.hpp"
#include "fakes/wire/back_end.hpp"

namespace rmqconform::proxy {

// One proxy process. node.cpp has the table of methods and their handlers.
class Node final : public wire::GrpcService {
 public:
  using AllProxies = std::vector<std::unique_ptr<Node>>;

  Node(model::Model& shared_state, const wire::Node& described, const AllProxies& all_proxies);
  ~Node() override;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  void handle(const std::shared_ptr<wire::GrpcCall>& call, const Bytes& message) override;
  void ended(wire::GrpcCall& call) override;

  // The client's session, if its Settings are known. Proxies share those of consumers.
  Session* settled_session(std::string_view client_id);
  void forget();

  model::Model& state;
  const std::string name;
  const Address advertised;
  const AllProxies& proxies;
  Sessions sessions;
  OpenTransactions transactions;

  struct Stream {
    std::shared_ptr<wire::GrpcCall> call;
    std::string client_id;
  };
  std::unordered_map<const wire::GrpcCall*, Stream> streams;  // Telemetry.
  struct Poll {
    model::Broker* broker = nullptr;
    model::Waiters::Id waiter = 0;
  };
  std::unordered_map<const wire::GrpcCall*, Poll> polls;

  model::ByName<size_t> send_turns;  // By topic.
  size_t turn = 0;                   // For every other choice that goes round.
  uint64_t nonces_made = 0;
};

}  // namespace rmqconform::proxy
