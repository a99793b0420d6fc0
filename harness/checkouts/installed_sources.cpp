#include <fmt/format.h>

#include "base/errors.hpp"
#include "harness/checkouts/build_systems.hpp"
#include "harness/checkouts/file_kinds.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

// The shared library if there is one, as a linker chooses.
std::optional<fs::path> find_installed_library(SourceSet& sources, const fs::path& prefix, const std::string& name) {
  for (const char* ending : {".so", ".a"}) {
    for (const char* folders : {"lib", "lib64", "lib/*-linux-*"}) {
      for (const fs::path& file : sources.expand(prefix, fmt::format("{}/lib{}{}", folders, name, ending))) {
        if (sources.is_file(file)) {
          return file;
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace

ProjectFolders add_installed_sources(SourceSet& sources, const fs::path& named, const PackageNames& packages) {
  const std::string& name = packages.front();
  const std::string& header = packages.back();
  const auto library = find_installed_library(sources, named, name);
  if (!library && (sources.is_file(named / "CMakeLists.txt") || sources.is_file(named / "cpp/CMakeLists.txt"))) {
    throw UserError(named.string() +
                    " is a checkout or a source folder. Build the client, install it with `cmake --install BUILD "
                    "--prefix FOLDER`, and name that folder.");
  }
  if (!library) {
    throw UserError(fmt::format(
        "{0} has no lib/lib{1}.so or lib/lib{1}.a, and none in lib64. Name the folder that you installed the client "
        "into, which has `include` and `lib` in it.",
        named.string(), name));
  }
  // A release archive has the headers at the top of `include`.
  const fs::path headers = sources.is_file(named / "include" / header) ? named / "include" : named / "include" / name;
  if (!sources.is_file(headers / header)) {
    throw UserError(fmt::format("{} has {}, but no include/{}/{}. It holds another client, or lacks the headers.",
                                named.string(), library->filename().string(), name, header));
  }
  sources.add(*library);
  sources.add_tree(headers, Use::read,
                   [&](const fs::path& path) { return sources.is_file(path) && !is_named(path, {"*.h", "*.hpp"}); });
  // It gives the version for the report.
  sources.add_tree(library->parent_path() / "cmake" / name / (name + "-config-version.cmake"), Use::present);
  return {named, named};
}

}  // namespace rmqconform
