#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/cli/commands.hpp"
#include "harness/runner/run.hpp"

namespace rmqconform::cli {

// The flags that `run`, `prove`, `minimize` and `explore` share.
struct ClientOptions : ClientChoice {
  void add_to(CLI::App& command, const std::string& seed_help = "The random seed for fault rules that have a `chance`");
  // --with.
  void add_peer_to(CLI::App& command);
  // A shell command that runs one scenario again in the same way.
  std::string reproduce(const Scenario& scenario) const;
  std::string reproduce(const std::string& argument) const;
  // The same for the generated scenarios of `explore`.
  std::string reproduce_search() const;
  // What no output may overwrite.
  std::vector<std::filesystem::path> inputs() const;

 private:
  std::string as_flags() const;
};

}  // namespace rmqconform::cli
