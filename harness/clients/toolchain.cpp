#include "harness/clients/toolchain.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "harness/clients/tools.hpp"
#include "harness/process/child.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

// How to ask a program where it is installed.
struct LocationQuery {
  std::vector<std::string> command;
  std::string_view label;      // What stands before the path in the answer.
  std::string_view to_folder;  // From that path to the folder of the program.
  bool follows_project;        // The program itself chooses a version by the files in the current folder.
};

const std::map<std::string, LocationQuery> location_queries = {
    {"cargo", {{"rustc", "--print", "sysroot"}, "", "bin", true}},
    {"go", {{"go", "env", "GOROOT"}, "", "bin", true}},
    {"java", {{"java", "-XshowSettings:properties", "-version"}, "    java.home = ", "bin"}},
    {"node", {{"node", "-p", "process.execPath"}, "", ".."}},
    {"python3", {{"python3", "-c", "import sys; print(sys.executable)"}, "", ".."}}};

// Their places in the home folder. These serve the programs that we cannot ask.
const std::map<std::string, std::string> manager_folders = {{"ASDF_DATA_DIR", ".asdf"},
                                                            {"CARGO_HOME", ".cargo"},
                                                            {"MISE_CONFIG_DIR", ".config/mise"},
                                                            {"MISE_DATA_DIR", ".local/share/mise"},
                                                            {"MISE_STATE_DIR", ".local/state/mise"},
                                                            {"RUSTUP_HOME", ".rustup"},
                                                            {"VOLTA_HOME", ".volta"}};

// A shim is a script, or a link to the manager's own program.
bool is_shim(const fs::path& program) {
  std::array<char, 2> start{};
  std::ifstream(program).read(start.data(), start.size());
  return std::string_view(start.data(), start.size()) == "#!" ||
         !fs::canonical(program).filename().string().starts_with(program.filename().string());
}

std::unique_ptr<Child> ask(const LocationQuery& query, const fs::path& checkout) {
  // A published client has nothing to do with the project in the current folder.
  Launch launch{.command = query.command, .folder = checkout};
  if (checkout.empty() && query.command[0] == "rustc") {
    launch.folder = "/";
  } else if (checkout.empty()) {
    launch.environment["GOTOOLCHAIN"] = "local";
  }
  return std::make_unique<Child>(launch);
}

std::optional<fs::path> answer_of(Child& child, const std::string& command) {
  const LocationQuery& query = location_queries.at(command);
  const std::string output = child.wait() == 0 ? child.output() : "";
  for (const std::string_view line : split(output, '\n')) {
    if (line.starts_with(std::string(query.label) + "/")) {
      fs::path program = (fs::path(line.substr(query.label.size())) / query.to_folder / command).lexically_normal();
      if (access(program.c_str(), X_OK) == 0) {
        return program;
      }
    }
  }
  return std::nullopt;
}

void put_before_shim(std::vector<std::string>& path, const fs::path& real, const fs::path& shim) {
  if (std::ranges::count(path, real.parent_path().string()) == 0) {
    path.insert(path.begin(), real.parent_path());
    return;
  }
  // The shim chose the system's program. That folder has many others, which must not hide the user's.
  std::ranges::stable_partition(
      path, [&](const std::string& folder) { return fs::path(folder) / "" != shim.parent_path() / ""; });
}

Toolchain resolve(const std::vector<std::string>& commands, const fs::path& checkout, bool must_work) {
  std::map<std::string, fs::path> programs;
  std::map<std::string, std::unique_ptr<Child>> asked;
  for (const std::string& command : commands) {
    if (const auto program = find_program(command)) {
      programs[command] = *program;
      const auto query = location_queries.find(command);
      if (query != location_queries.end() && (query->second.follows_project || is_shim(*program))) {
        asked[command] = ask(query->second, checkout);
      }
    }
  }

  Toolchain toolchain;
  const std::string given_path = environment_variable("PATH");
  const auto given_folders = split(given_path, ':');
  std::vector<std::string> path(given_folders.begin(), given_folders.end());
  for (const auto& [command, child] : asked) {
    const auto real = answer_of(*child, command);
    if (!real && must_work) {
      throw UserError(fmt::format("cannot find where {} is installed; `{}` said:\n{}", programs[command].string(),
                                  join(location_queries.at(command).command, " "), child->output()));
    }
    if (real && !fs::equivalent(*real, programs[command])) {
      put_before_shim(path, *real, programs[command]);
      toolchain.environment["PATH"] = join(path, ":");
      programs[command] = *real;
    }
  }
  for (const auto& [command, program] : programs) {
    toolchain.fingerprint += fmt::format("{} {} {}\n", fs::canonical(program).string(), fs::file_size(program),
                                         fs::last_write_time(program).time_since_epoch().count());
  }
  return toolchain;
}

}  // namespace

std::vector<std::string> Toolchain::wrap(std::vector<std::string> command) const {
  std::string exports;
  for (const auto& [name, value] : environment) {
    exports += fmt::format("export {}={}; ", name, shell_quote(value));
  }
  if (!exports.empty()) {
    command.insert(command.begin(), {"sh", "-c", exports + R"(exec "$@")", "sh"});
  }
  return command;
}

Toolchain find_toolchain(const std::vector<std::string>& commands, const fs::path& checkout) {
  return resolve(commands, checkout, true);
}

Toolchain find_interpreters() {
  Toolchain toolchain = resolve({"java", "node", "python3"}, {}, false);
  for (const auto& [name, place] : manager_folders) {
    const fs::path folder = fs::path(environment_variable("HOME")) / place;
    if (std::error_code ignored; environment_variable(name.c_str()).empty() && fs::is_directory(folder, ignored)) {
      toolchain.environment[name] = fs::absolute(folder);
    }
  }
  return toolchain;
}

}  // namespace rmqconform
