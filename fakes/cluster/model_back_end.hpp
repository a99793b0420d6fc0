#pragma once

#include <vector>

#include "base/timeline.hpp"
#include "fakes/commands/fake_servers.hpp"

namespace rmqconform {

// The fake servers on one model.
class ModelBackEnd final : public wire::BackEnd {
 public:
  // `description` fits its schema; one that contradicts itself throws ValueError.
  ModelBackEnd(Json description, const std::vector<wire::Node>& nodes, Timeline& timeline, uint64_t seed);

  wire::RemotingService& remoting(const wire::Node& node) override;
  wire::GrpcService& grpc(const wire::Node& node) override { return servers_.proxies.service(node.name); }
  Json command(std::string_view name, const Json& arguments) override;
  void end_polls() override;

  model::Model& model() { return model_; }

 private:
  void reset();
  void restart_timers();

  const Json description_;
  model::Model model_;
  commands::FakeServers servers_;
};

}  // namespace rmqconform
