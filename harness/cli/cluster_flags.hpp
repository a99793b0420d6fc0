#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fakes/cluster/cluster.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace rmqconform::cli {

// Which RocketMQ the fake follows: --server, --set, --broker-conf and --stock.
struct ServerFlags {
  std::string version;                // "4.9" or "5.5"; empty for the description's, or else 5.5.
  std::vector<std::string> settings;  // Each is KEY=VALUE.
  std::string broker_conf;
  std::optional<bool> stock;

  // Adds --server alone, or all four. This object must live as long as the command.
  void add_version_to(CLI::App& command);
  void add_to(CLI::App& command);
  // Lays the flags over a description. Throws a UserError that names the flag, or the file and the line.
  void apply_to(JsonObject& description) const;
  // For a shell, each after a space. Settings that may hold a secret are left out.
  std::string as_flags() const;
};

// Reads the values of --port. Throws UserError.
std::map<std::string, uint16_t> ports_in(const std::vector<std::string>& values);

// Adds --upstream, which it returns, and --allow-remote. `upstream` must live as long as the command.
CLI::Option* add_upstream_flags(CLI::App& command, std::optional<Upstream>& upstream);
// The same flags for a shell, each after a space.
std::string upstream_flags(const Upstream& upstream);

}  // namespace rmqconform::cli
