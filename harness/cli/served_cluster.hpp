#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/cli/cluster_flags.hpp"
#include "harness/cli/commands.hpp"
#include "harness/control/control_api.hpp"

// What `serve` and `exec` share: a cluster that flags describe, with its control API.
namespace rmqconform::cli {

struct ClusterFlags {
  std::string scenario;
  ServerFlags server;
  bool quick = false;
  control::AccountOptions account;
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

  // The help of --free-ports depends on the default, so set `free_ports` first.
  void add_to(CLI::App& command);
  // The flags that differ from `defaults`, quoted for a shell, each after a space. The token and secrets are left out.
  std::string as_flags(const ClusterFlags& defaults) const;
};

// The `cluster` of a scenario or of null, with the flags laid over it.
JsonObject description_of(const ClusterFlags& flags, const Json& setting);

struct ServedCluster {
  // `setting` is a scenario or null. Its cluster lies under the flags, and its faults are added.
  ServedCluster(const ClusterFlags& flags, const Json& setting, std::function<void()> before_change = {});

  // The message account of the whole run, across resets. It needs `account.whole_run`. Call it once, at the end.
  control::LiveAccount::Snapshot final_account() { return api.account().finish(); }

  Cluster cluster;
  control::ControlApi api;
};

}  // namespace rmqconform::cli
