#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/cli/commands.hpp"
#include "harness/runner/pool.hpp"

namespace rmqconform::cli {

// What `run`, `prove` and `minimize` share: which client to judge, and how.
struct ClientOptions {
  std::string client;
  std::string driver_command;
  std::string driver_source;
  int jobs = 48;
  TrialSettings settings;

  void add_to(CLI::App& command);
  // Builds the driver if the cache lacks it.
  DriverProgram program() const;
  // A shell command that runs one scenario again in the same way.
  std::string reproduce(const Scenario& scenario) const;
};

}  // namespace rmqconform::cli
