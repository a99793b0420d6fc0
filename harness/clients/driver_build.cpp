#include "harness/clients/driver_build.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdlib>

#include "base/digest.hpp"
#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/clients/driver_sources.hpp"
#include "harness/clients/source_tree.hpp"
#include "harness/clients/tools.hpp"
#include "harness/process/child.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/process/scratch.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

constexpr size_t small_file = size_t{1} << 20U;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// What follows the "@": a published version, or a path with the workspace around it.
struct Origin {
  std::string version;
  fs::path path;
  fs::path workspace;
  std::string content_hash;
};

bool is_exact_version(std::string_view word) {
  const auto packages = {".tgz", ".gz", ".jar", ".whl", ".crate", ".zip"};
  const std::string_view number = word.substr(word.starts_with('v') ? 1 : 0);
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '+' || c == '_';
  };
  return !number.empty() && std::isdigit(number[0]) != 0 && std::ranges::all_of(word, fits) &&
         std::ranges::count(word, '.') >= 2 && !word.ends_with(".x") && !word.ends_with("SNAPSHOT") &&
         std::ranges::none_of(packages, [&](const char* ending) { return word.ends_with(ending); });
}

Origin origin_of(const std::string& client, const std::string& word) {
  if (is_exact_version(word)) {
    return {.version = word};
  }
  // The shell does not expand a tilde after "@".
  const fs::path given = word.starts_with("~/") ? variable("HOME") + word.substr(1) : word;
  if (std::error_code ignored; !fs::exists(given, ignored)) {
    throw UserError(fmt::format("{}: \"{}\" is neither a file, a folder nor an exact published version", client, word));
  }
  Origin origin{.path = fs::is_directory(given) ? fs::canonical(given) : fs::absolute(given)};
  origin.workspace = workspace_of(origin.path);
  origin.content_hash = content_hash(origin.workspace);
  return origin;
}

Descriptor lock_on(const fs::path& path) {
  Descriptor lock(open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR));
  while (!lock || flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      throw std::system_error(errno, std::generic_category(), "cannot lock " + path.string());
    }
    if (interrupted()) {
      throw Interrupted();
    }
    std::this_thread::sleep_for(interrupt_poll);
  }
  return lock;
}

// Returns the content hash of the client that went in.
std::string run_build(const DriverSources& sources, const Origin& origin, const fs::path& folder,
                      const std::string& client) {
  constexpr size_t shown_output = 6000;
  remove_tree(folder);
  sources.write_to(folder);
  Launch launch{
      .command = {"bash", "build"},
      .folder = folder / sources.client(),
      .environment = {
          {"RMQCONFORM_CACHE", cache_folder()}, {"CLIENT_VERSION", std::nullopt}, {"CLIENT_PATH", std::nullopt}}};
  if (origin.version.empty()) {
    const fs::path copy = folder / "under-test" / origin.workspace.filename();
    copy_sources(origin.workspace, copy);
    if (content_hash(copy) != origin.content_hash) {
      throw UserError(origin.workspace.string() + " changed while it was being copied; try again");
    }
    launch.environment["CLIENT_PATH"] =
        origin.path == origin.workspace ? copy : copy / origin.path.lexically_relative(origin.workspace);
  } else {
    launch.environment["CLIENT_VERSION"] = origin.version;
  }

  Child build(launch);
  const int status = build.wait();
  write_file(folder / "build.log", build.output());
  if (status != 0) {
    throw UserError(fmt::format("the driver for {} did not build:\n{}\nThe whole output is in {}", client,
                                build.output(shown_output), (folder / "build.log").string()));
  }
  if (origin.version.empty()) {
    return origin.content_hash;
  }
  const std::string artifact = read_file(launch.folder / "artifact", small_file);
  return content_hash(launch.folder / artifact.substr(0, artifact.find('\n')));
}

}  // namespace

fs::path cache_folder() {
  if (const std::string own = variable("RMQCONFORM_CACHE"); !own.empty()) {
    return fs::absolute(own);
  }
  const fs::path shared = variable("XDG_CACHE_HOME");
  if (!shared.is_absolute() && variable("HOME").empty()) {
    throw UserError("set HOME, XDG_CACHE_HOME or RMQCONFORM_CACHE, so that built drivers have somewhere to live");
  }
  return (shared.is_absolute() ? shared : fs::absolute(variable("HOME")) / ".cache") / "rmqconform";
}

DriverProgram build_driver(const std::string& client, const fs::path& edited,
                           const std::function<void(const std::string&)>& announce) {
  constexpr size_t key_bytes = 10;
  const size_t at = client.find('@');
  const DriverSources sources(client_name_in(client), edited);
  const Origin origin =
      origin_of(client, at == std::string::npos ? text(sources.manifest(), "version") : client.substr(at + 1));
  if (const auto missing = missing_tools(sources.manifest()); !missing.empty()) {
    throw UserError(
        fmt::format("the {} client needs {}; install that and try again", sources.client(), join(missing, " and ")));
  }

  const std::string key = sha256(sources.hash() + origin.version + origin.content_hash +
                                 origin.path.lexically_relative(origin.workspace).string());
  const fs::path folder =
      cache_folder() / "drivers" / (sources.client() + "-" + lower(to_hex(key.substr(0, key_bytes))));
  if (std::error_code error; !fs::create_directories(folder.parent_path(), error) && error) {
    throw UserError(fmt::format("cannot make the cache {}: {}; set RMQCONFORM_CACHE to another folder",
                                folder.parent_path().string(), error.message()));
  }
  // Written last, so a build that was cut short is done again.
  const fs::path finished = folder / "content-hash";
  const Descriptor lock = lock_on(folder.string() + ".lock");
  if (!fs::exists(finished)) {
    announce(fmt::format("Building the driver for {} (once for each client build)", client));
    write_file(finished, run_build(sources, origin, folder, client));
  }
  return {{folder / sources.client() / "run"}, read_file(finished, small_file)};
}

}  // namespace rmqconform
