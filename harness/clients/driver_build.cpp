#include "harness/clients/driver_build.hpp"

#include <fmt/format.h>

#include "base/digest.hpp"
#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/clients/cache.hpp"
#include "harness/clients/named_client.hpp"
#include "harness/clients/toolchain.hpp"
#include "harness/clients/tools.hpp"
#include "harness/process/child.hpp"
#include "harness/process/scratch.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

constexpr size_t small_file = size_t{1} << 20U;
// Written last, so a build that was cut short is done again.
constexpr std::string_view finished_file = "content-hash";

std::string replace_all(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

Toolchain toolchain_for(const NamedClient& named) {
  const Json& manifest = named.driver.manifest();
  if (const auto missing = missing_tools(manifest); !missing.empty()) {
    throw UserError(fmt::format("the {} client needs {}; install that and try again", named.driver.client(),
                                join(missing, " and ")));
  }
  std::vector<std::string> commands;
  for (const auto& tool : members(manifest, "tools")) {
    commands.emplace_back(tool.key());
  }
  const bool is_folder = named.checkout && fs::is_directory(named.checkout->folders().client);
  Toolchain toolchain = find_toolchain(commands, is_folder ? named.checkout->folders().client : "");
  for (const Json& variable : items(manifest, "variables")) {
    toolchain.fingerprint += environment_variable(std::string(as_text(variable)).c_str()) + '\n';
  }
  return toolchain;
}

// One call of build_driver.
class DriverBuild {
 public:
  DriverBuild(const std::string& client, const fs::path& edited)
      : client_(client), named_(client, edited), toolchain_(toolchain_for(named_)) {
    const Json& manifest = named_.driver.manifest();
    if (flag(manifest, "incremental")) {
      work_.emplace(CacheKind::work, entry_name(flag(manifest, "one_work_folder") ? "" : origin()));
    }
  }

  DriverProgram find_or_build(const std::function<void(const std::string&)>& announce) {
    std::string key = named_.digest() + toolchain_.fingerprint;
    while (true) {
      const auto entry = std::make_shared<CacheEntry>(CacheKind::driver, entry_name(key));
      const fs::path driver = entry->folder() / named_.driver.client();
      const fs::path finished = entry->folder() / finished_file;
      bool has_built = false;
      for (entry->lock_for_reading(); !fs::exists(finished); entry->lock_for_reading()) {
        if (entry->try_lock_for_writing() && !fs::exists(finished)) {
          announce("Building the driver for " + client_);
          build(*entry);
          has_built = true;
        }
      }
      entry->mark_used();
      if (work_) {
        work_->mark_used();
      }
      // Only a build can tell which files outside the checkout it reads. If they have changed, they extend the key.
      const std::string outside = outside_inputs_of(driver);
      if (has_built || outside.empty() || outside == read_file(entry->folder() / "outside-hashes", small_file)) {
        return {toolchain_.wrap({driver / "run"}), read_file(finished, small_file), entry};
      }
      key += outside;
    }
  }

 private:
  std::string entry_name(const std::string& key) const {
    constexpr size_t key_bytes = 10;
    return named_.driver.client() + "-" + lower(to_hex(sha256(key).substr(0, key_bytes)));
  }

  std::string origin() const { return named_.checkout ? named_.checkout->folders().client.string() : named_.version; }

  // A hash for each path that the build listed in its file `outside-inputs`.
  static std::string outside_inputs_of(const fs::path& driver) {
    const fs::path list = driver / "outside-inputs";
    const std::string paths = fs::exists(list) ? read_file(list, small_file) : "";
    std::string hashes;
    for (const fs::path path : split(paths, '\n')) {
      hashes += (fs::exists(path) ? Checkout(path).content_hash() : "absent") + '\n';
    }
    return hashes;
  }

  void build(const CacheEntry& entry) {
    constexpr size_t shown_output = 6000;
    const fs::path& folder = entry.folder();
    remove_tree(folder);
    named_.driver.write_to(folder);
    if (work_) {
      work_->lock_for_writing();
    }
    const fs::path work = work_ ? work_->folder() : folder / "work";
    fs::create_directories(work);
    const Launch launch = prepare(folder / named_.driver.client(), work);

    Child script(launch);
    const int status = script.wait();
    write_file(folder / "build.log", script.output());
    const std::string description = named_.driver.client() + "@" + origin();
    entry.record(description);
    if (work_) {
      work_->record(flag(named_.driver.manifest(), "one_work_folder") ? named_.driver.client() : description);
    }
    trim_cache();
    if (status != 0) {
      throw UserError(failure_message(script.output(shown_output), work, folder / "build.log"));
    }
    const std::string outside = outside_inputs_of(launch.folder);
    write_file(folder / "outside-hashes", outside);
    const std::string own = content_hash_of(launch.folder);
    write_file(folder / finished_file, outside.empty() ? own : "sha256:" + lower(to_hex(sha256(own + outside))));
    if (work_) {
      work_->unlock();
    }
  }

  // Brings the copy of the client up to date. docs/reference/builds.md explains the variables.
  Launch prepare(const fs::path& driver, const fs::path& work) const {
    Launch launch{.command = toolchain_.wrap({"bash", "build"}),
                  .folder = driver,
                  .environment = {{"RMQCONFORM_CACHE", cache_folder()},
                                  {"WORK_FOLDER", work},
                                  {"TOOLCHAIN_ID", to_hex(sha256(toolchain_.fingerprint))},
                                  {"CLIENT_VERSION", std::nullopt},
                                  {"CLIENT_PATH", std::nullopt},
                                  {"CLIENT_FOLDER", std::nullopt}}};
    if (!named_.checkout) {
      launch.environment["CLIENT_VERSION"] = named_.version;
      return launch;
    }
    const Checkout& checkout = *named_.checkout;
    checkout.update_copy(work / "source");
    write_file(work / "source.sha256", checkout.checksums());
    const auto copy_of = [&](const fs::path& path) {
      return path_from(work / "source", path.lexically_relative(checkout.root()).native());
    };
    launch.environment["CLIENT_PATH"] = copy_of(checkout.folders().workspace);
    launch.environment["CLIENT_FOLDER"] = copy_of(checkout.folders().client);
    launch.environment["CLIENT_ORIGIN"] = checkout.folders().client;
    return launch;
  }

  std::string content_hash_of(const fs::path& driver) const {
    if (named_.checkout) {
      return named_.checkout->content_hash();
    }
    const std::string artifact = read_file(driver / "artifact", small_file);
    return Checkout(driver / artifact.substr(0, artifact.find('\n'))).content_hash();
  }

  std::string failure_message(std::string output, const fs::path& work, const fs::path& log) const {
    std::string hints;
    if (named_.checkout) {
      // The compiler names the files of the copy, and the user edits the originals.
      output = replace_all(output, work / "source", named_.checkout->root());
      for (const fs::path& submodule : named_.checkout->missing_submodules()) {
        hints += fmt::format(
            "\nThe build needs the git submodule {}, which is empty. Run: git -C {} submodule update --init",
            submodule.string(), shell_quote(submodule.parent_path().string()));
      }
    }
    return fmt::format("the driver for {} did not build:\n{}\nThe whole output is in {}{}", client_, output,
                       log.string(), hints);
  }

  std::string client_;
  NamedClient named_;
  Toolchain toolchain_;
  std::optional<CacheEntry> work_;
};

}  // namespace

DriverProgram shell_driver(const std::string& command) {
  return {find_interpreters().wrap({"sh", "-c", command})};
}

DriverProgram build_driver(const std::string& client, const fs::path& edited,
                           const std::function<void(const std::string&)>& announce) {
  cache_limit_bytes();  // A bad value is refused before a long build.
  return DriverBuild(client, edited).find_or_build(announce);
}

}  // namespace rmqconform
