#include "harness/cli/client_options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include <cmath>
#include "base/text.hpp"
#include "harness/cli/cluster_flags.hpp"
#include "harness/clients/driver_sources.hpp"
#include "harness/scenario/catalogue.hpp"

namespace rmqconform::cli {

void ClientOptions::add_to(CLI::App& command) {
  CLI::Option* built_in = command.add_option("--client", client, "The client to judge: " + join(client_names(), ", "))
                              ->type_name("NAME[@VERSION|@PATH]");
  command.add_option("--driver", driver_command, "A driver of your own, run by the shell")
      ->type_name("CMD")
      ->excludes(built_in);
  command.add_option("--driver-source", driver_source, "Build the client's driver from this export-driver folder")
      ->type_name("DIR")
      ->needs(built_in);
  command.add_option("--jobs", jobs, "Scenarios at once")->check(CLI::Range(1, 1024))->capture_default_str();
  command.add_option("--seed", settings.seed, "Seed of the rules' chance")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  command.add_option("--time-scale", settings.time_scale, "Multiplies every time limit, for a slow machine")
      ->check(CLI::Range(0.1, 100.0))
      ->check([](const std::string& given) {
        return std::isnan(std::strtod(given.c_str(), nullptr)) ? "not a number" : "";
      })
      ->capture_default_str();
  add_upstream_flags(command, settings.upstream);
}

DriverProgram ClientOptions::program() const {
  if (!driver_command.empty()) {
    return shell_driver(driver_command);
  }
  if (client.empty()) {
    throw UserError("name the client to judge with --client (" + join(client_names(), ", ") + ") or --driver");
  }
  return build_driver(client, driver_source, [](const std::string& news) { std::cerr << printable(news) << '\n'; });
}

std::string ClientOptions::reproduce(const Scenario& scenario) const {
  const TrialSettings usual;
  const std::string argument = argument_for(scenario);
  std::string command = fmt::format(
      "{} run {}{} {} {}", shell_quote(program_name()), argument.starts_with('-') ? "./" : "", shell_quote(argument),
      client.empty() ? "--driver" : "--client", shell_quote(client.empty() ? driver_command : client));
  if (!driver_source.empty()) {
    command += " --driver-source " + shell_quote(driver_source);
  }
  if (settings.seed != usual.seed) {
    command += fmt::format(" --seed {}", settings.seed);
  }
  if (settings.time_scale != usual.time_scale) {
    command += fmt::format(" --time-scale {}", settings.time_scale);
  }
  return command + (settings.upstream ? upstream_flags(*settings.upstream) : "");
}

}  // namespace rmqconform::cli
