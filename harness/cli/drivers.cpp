#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "harness/cli/commands.hpp"
#include "harness/clients/cache.hpp"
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
                             text(sources.manifest(), "version", "your build: " + client + "@PREFIX"),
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

std::string megabytes(uint64_t bytes) {
  return fmt::format("{:.0f} MiB", static_cast<double>(bytes) / (1U << 20U));
}

std::string time_since(std::filesystem::file_time_type time) {
  using namespace std::chrono;
  const auto age = std::max(duration_cast<minutes>(std::filesystem::file_time_type::clock::now() - time), minutes(0));
  if (age < hours(2)) {
    return fmt::format("{} min ago", age.count());
  }
  return age < days(2) ? fmt::format("{} hours ago", duration_cast<hours>(age).count())
                       : fmt::format("{} days ago", duration_cast<days>(age).count());
}

int show_cache() {
  const uint64_t limit = cache_limit_bytes();
  const std::vector<CacheItem> items = measure_cache();
  if (!items.empty()) {
    std::cout << fmt::format("{:>9}  {:14} {:12} {}\n", "Size", "Last use", "Kind", "Client");
  }
  for (const CacheItem& item : items) {
    std::cout << fmt::format("{:>9}  {:14} {:12} {}\n", megabytes(item.bytes), time_since(item.last_use),
                             item.kind == CacheKind::driver ? "driver" : "work folder",
                             printable(item.description.empty() ? item.folder.filename().string() : item.description));
  }
  std::cout << fmt::format("{} in {}. The limit is {} (RMQCONFORM_CACHE_LIMIT).\n", megabytes(total_bytes(items)),
                           printable(cache_folder().string()), megabytes(limit));
  return 0;
}

int clear_cache() {
  const std::vector<CacheItem> items = measure_cache();
  const auto removed = static_cast<size_t>(std::ranges::count_if(items, remove_from_cache));
  const uint64_t left = total_bytes(measure_cache());
  std::cout << fmt::format("Removed {} from {}.\n", megabytes(std::max(total_bytes(items), left) - left),
                           printable(cache_folder().string()));
  if (removed < items.size()) {
    std::cout << fmt::format("Kept {} that another run is using.\n", megabytes(left));
  }
  return 0;
}

void add_cache(CLI::App& app) {
  CLI::App& cache = *app.add_subcommand("cache", "Show or clear the cache of built drivers");
  const auto action = std::make_shared<std::string>("show");
  cache.add_option("action", *action, "show lists what the cache holds; clear removes all that no run is using")
      ->check(CLI::IsMember({"show", "clear"}))
      ->capture_default_str();
  cache.footer("Examples:\n  rmqconform cache\n  rmqconform cache clear");
  on_run(cache, [action] { return *action == "clear" ? clear_cache() : show_cache(); });
}

}  // namespace

void add_drivers(CLI::App& app) {
  CLI::App& checking =
      *app.add_subcommand("doctor", "Show which clients can run here, and what to install for the others");
  checking.footer("Example:\n  rmqconform doctor");
  on_run(checking, doctor);

  CLI::App& exporting =
      *app.add_subcommand("export-driver", "Write a driver's source, to edit for a changed client API");
  const auto arguments = std::make_shared<std::pair<std::string, std::string>>();
  exporting.add_option("client", arguments->first, "One of: " + join(client_names(), ", "))->required();
  exporting.add_option("folder", arguments->second, "A new folder")->required();
  exporting.footer("Example:\n  rmqconform export-driver node my-driver");
  on_run(exporting, [arguments] { return export_driver(arguments->first, arguments->second); });

  add_cache(app);
}

}  // namespace rmqconform::cli
