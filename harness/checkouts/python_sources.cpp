#include "base/errors.hpp"
#include "harness/checkouts/build_systems.hpp"
#include "harness/checkouts/file_kinds.hpp"
#include "harness/checkouts/manifest_text.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

// setup.py is a program, so we take every word of it that names a file or a module, and every string that names a
// folder. The same finds a README or a list of requirements in the other build files.
void add_python_build_file(SourceSet& sources, const fs::path& file, const fs::path& project) {
  const std::string content = sources.add(file).value_or("");
  if (!is_named(file, {"*.py", "*.toml", "*.cfg", "*.in", "*requirements*"})) {
    return;
  }
  for (const std::string_view word : words_in(content, " \t\r\n\"'`=:,;()[]{}")) {
    if (!word.starts_with('/')) {
      add_python_build_file(sources, path_from(project, word), project);
      add_python_build_file(sources, path_from(project, std::string(word) + ".py"), project);
    }
  }
  for (const std::string_view name : quoted_in(content)) {
    const fs::path path = path_from(project, name);
    if (!name.starts_with('/') && !is_within(project, path) && !is_named(path, {"build", "dist"}) &&
        !is_derived_folder(path)) {
      sources.add_tree(path, Use::maybe);
    }
  }
}

}  // namespace

ProjectFolders add_python_sources(SourceSet& sources, const fs::path& named, const PackageNames& packages) {
  const std::string& package = packages.at(0);
  const fs::path project = sources.is_folder(named / "python" / package) ? fs::canonical(named / "python") : named;
  if (!sources.is_file(project / "setup.py") && !sources.is_file(project / "pyproject.toml")) {
    throw UserError(named.string() + " has no setup.py or pyproject.toml, neither at the top nor in python/");
  }
  for (const char* name : {"setup.py", "setup.cfg", "pyproject.toml", "MANIFEST.in"}) {
    add_python_build_file(sources, project / name, project);
  }

  const auto is_metadata = [](const fs::path& path) { return is_named(path, {"*.egg-info"}); };
  for (const fs::path& entry : sources.entries(project)) {
    const bool is_client = sources.is_folder(entry) && is_named(entry, {package, "src"});
    if (is_client || sources.is_file(entry / "__init__.py")) {
      sources.add_tree(entry, Use::maybe, is_metadata);
    }
    if (is_client) {
      sources.add_tree(entry, Use::read, [&](const fs::path& path) {
        return sources.is_file(path) && !is_named(path, {"*.py", "*.pyx", "*.c", "*.h", "*.so", "*.proto"});
      });
    }
  }
  return {project, project};
}

}  // namespace rmqconform
