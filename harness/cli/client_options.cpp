#include "harness/cli/client_options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>

#include "base/text.hpp"
#include "harness/cli/cluster_flags.hpp"
#include "harness/cli/report.hpp"
#include "harness/clients/driver_sources.hpp"
#include "harness/scenario/catalogue.hpp"

namespace rmqconform::cli {

void ClientOptions::add_to(CLI::App& command, const std::string& seed_help) {
  CLI::Option* built_in = command.add_option("--client", client, "The client to judge: " + join(client_names(), ", "))
                              ->type_name("NAME[@VERSION|@PATH]");
  command.add_option("--driver", driver_command, "A driver of your own, run by the shell")
      ->type_name("CMD")
      ->excludes(built_in);
  command.add_option("--driver-source", driver_source, "Build the driver from this folder, which export-driver wrote")
      ->type_name("DIR")
      ->needs(built_in);
  command.add_option("--jobs", jobs, "How many scenarios run in parallel")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  command.add_option("--seed", settings.seed, seed_help)->check(CLI::NonNegativeNumber)->capture_default_str();
  command.add_option("--time-scale", settings.time_scale, "Multiplies every time limit, for a slow machine")
      ->check(CLI::Range(0.1, 100.0))
      ->check([](const std::string& given) {
        return std::isnan(std::strtod(given.c_str(), nullptr)) ? "not a number" : "";
      })
      ->capture_default_str();
  CLI::Option* real_cluster = add_upstream_flags(command, settings.upstream);
  command
      .add_option_function<std::string>(
          "--server", [this](const std::string& name) { settings.server = server_version_named(name); },
          "The RocketMQ release that the fake follows (default: 5.5)")
      ->type_name("VERSION")
      ->check(CLI::IsMember({"4.9", "5.5"}))
      ->excludes(real_cluster);
}

void ClientOptions::add_peer_to(CLI::App& command) {
  command.add_option("--with", peer, "A second client, which sends to the first or shares a group with it")
      ->type_name("NAME[@VERSION|@PATH]");
}

std::vector<std::filesystem::path> ClientOptions::inputs() const {
  return {client_path_in(client), client_path_in(peer), driver_source};
}

std::string ClientOptions::reproduce(const Scenario& scenario) const {
  return reproduce(argument_for(scenario));
}

std::string ClientOptions::reproduce(const std::string& argument) const {
  return fmt::format("{} run {}{}{}", shell_quote(portable_program()), argument.starts_with('-') ? "./" : "",
                     shell_quote(portable_path(argument)), as_flags());
}

std::string ClientOptions::reproduce_search() const {
  return fmt::format("{} explore{} -o findings", shell_quote(portable_program()), as_flags());
}

std::string ClientOptions::as_flags() const {
  const TrialSettings usual;
  std::string command =
      client.empty() ? " --driver " + shell_quote(driver_command) : " --client " + shell_quote(portable_client(client));
  if (!driver_source.empty()) {
    command += " --driver-source " + shell_quote(portable_path(driver_source));
  }
  if (!peer.empty()) {
    command += " --with " + shell_quote(portable_client(peer));
  }
  if (settings.server) {
    command += fmt::format(" --server {}", name_of(*settings.server));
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
