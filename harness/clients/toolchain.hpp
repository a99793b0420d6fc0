#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace rmqconform {

// The programs that build and run a driver. Version managers such as asdf, mise and pyenv put shims on the PATH, which
// choose a version by HOME and the current folder. A driver has another HOME, and a build has another folder.
struct Toolchain {
  // A PATH with the real programs before their shims, and the variables that tell a manager where its files are.
  std::map<std::string, std::string> environment;
  // Changes when one of the programs is replaced.
  std::string fingerprint;

  // The same command, run with that environment.
  std::vector<std::string> wrap(std::vector<std::string> command) const;
};

// Finds the programs that `commands` run in a checkout's folder, or in the current folder if `checkout` is empty.
// Throws a UserError if a shim cannot run its program.
Toolchain find_toolchain(const std::vector<std::string>& commands, const std::filesystem::path& checkout);

// For a command that we know nothing about. It skips shims that do not work, since the command may not need them.
Toolchain find_interpreters();

}  // namespace rmqconform
