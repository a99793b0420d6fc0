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

// Reads the values of --port. Throws UserError.
std::map<std::string, uint16_t> ports_in(const std::vector<std::string>& values);

// Adds --upstream, which it returns, and --allow-remote. `upstream` must live as long as the command.
CLI::Option* add_upstream_flags(CLI::App& command, std::optional<Upstream>& upstream);
// The same flags for a shell, each after a space.
std::string upstream_flags(const Upstream& upstream);

}  // namespace rmqconform::cli
