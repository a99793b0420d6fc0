#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/cli/commands.hpp"
#include "harness/control/control_api.hpp"

// What `serve` and `exec` share: a cluster that flags describe, with its control API.
namespace rmqconform::cli {

struct ClusterFlags {
  std::string scenario;
  std::string cluster;
  std::vector<std::string> brokers;
  std::vector<std::string> topics;
  std::vector<std::string> groups;
  bool auto_create = false;
  bool free_ports = false;
  std::string listen = ClusterOptions().listen_host;
  std::vector<std::string> ports;
  std::vector<std::string> advertised;
  std::string control;
  std::string token;
  std::string authority_file;
  uint64_t seed = 0;
  std::optional<Upstream> upstream;

  // All but --free-ports.
  void add_to(CLI::App& command);
};

struct ServedCluster {
  // `setting` is a scenario or null. Its cluster lies under the flags, and its faults are added.
  ServedCluster(const ClusterFlags& flags, const Json& setting, std::function<void()> before_change = {});

  Cluster cluster;
  control::ControlApi api;
};

}  // namespace rmqconform::cli
