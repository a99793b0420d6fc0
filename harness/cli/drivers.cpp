#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "harness/cli/commands.hpp"
#include "harness/clients/driver_build.hpp"
#include "harness/clients/driver_sources.hpp"
#include "harness/clients/tools.hpp"

namespace rmqconform::cli {
namespace {

int doctor() {
  for (const std::string& client : client_names()) {
    const DriverSources sources(client);
    std::vector<std::string> missing = missing_tools(sources.manifest());
    std::ranges::move(outdated_tools(sources.manifest()), std::back_inserter(missing));
    std::cout << fmt::format("{:14} {:9} {:38} {}\n", client, text(sources.manifest(), "protocol"),
                             text(sources.manifest(), "version"),
                             missing.empty() ? "ready" : "install " + join(missing, " and "));
  }
  std::cout << "\nDrivers are built on first use, in " << printable(cache_folder().string()) << '\n';
  return 0;
}

int export_driver(const std::string& client, const std::filesystem::path& folder) {
  const DriverSources sources(client);
  if (std::filesystem::exists(folder) && !std::filesystem::is_empty(folder)) {
    throw UserError(folder.string() + " is not empty; name a new folder, so that no edit is overwritten");
  }
  sources.write_to(folder);
  std::cout << printable(fmt::format("Edit {}, then: {} run --client {}@PATH --driver-source {}",
                                     (folder / client).string(), shell_quote(program_name()), client,
                                     shell_quote(folder.string())))
            << '\n';
  return 0;
}

}  // namespace

void add_drivers(CLI::App& app) {
  CLI::App& checking =
      *app.add_subcommand("doctor", "Say which clients can run here, and what to install for the others");
  checking.footer("Example:\n  rmqconform doctor");
  on_run(checking, doctor);

  CLI::App& exporting =
      *app.add_subcommand("export-driver", "Write a driver's source, to edit for a changed client API");
  const auto arguments = std::make_shared<std::pair<std::string, std::string>>();
  exporting.add_option("client", arguments->first, "One of: " + join(client_names(), ", "))->required();
  exporting.add_option("folder", arguments->second, "A new folder")->required();
  exporting.footer("Example:\n  rmqconform export-driver node my-driver");
  on_run(exporting, [arguments] { return export_driver(arguments->first, arguments->second); });
}

}  // namespace rmqconform::cli
