#include <algorithm>
#include <cstdlib>

#include "base/errors.hpp"
#include "harness/checkouts/build_systems.hpp"
#include "harness/checkouts/file_kinds.hpp"
#include "harness/checkouts/manifest_text.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

// The words of a line of go.mod or go.work. A quoted word may hold spaces.
std::vector<std::string_view> go_words(std::string_view line) {
  std::vector<std::string_view> words;
  while (!(line = trimmed(line, " \t\r()")).empty() && !line.starts_with("//")) {
    const bool is_quoted = line.starts_with('"') || line.starts_with('`');
    const size_t end = is_quoted ? line.find(line[0], 1) : line.find_first_of(" \t(");
    words.push_back(trimmed(line.substr(0, end), "\"`"));
    line.remove_prefix(std::min(end, line.size() - 1) + 1);
  }
  return words;
}

bool declares_module(std::string_view go_mod, std::string_view module) {
  return std::ranges::any_of(words_in(go_mod, "\n"), [&](std::string_view line) {
    return go_words(line) == std::vector<std::string_view>{"module", module};
  });
}

// The folders that `use` and `replace` lines name.
std::vector<std::string> local_modules(std::string_view manifest) {
  std::vector<std::string> folders;
  bool in_use_block = false;
  for (const std::string_view line : words_in(manifest, "\n")) {
    const auto words = go_words(line);
    const bool is_use = !words.empty() && words[0] == "use";
    if ((is_use && words.size() == 2) || (in_use_block && words.size() == 1) ||
        (words.size() >= 3 && words[words.size() - 2] == "=>")) {
      folders.emplace_back(words.back());
    }
    in_use_block = is_use ? words.size() == 1 : in_use_block && !trimmed(line).starts_with(')');
  }
  return folders;
}

void add_embedded(SourceSet& sources, const fs::path& folder, std::string_view code) {
  constexpr std::string_view directive = "//go:embed ";
  for (size_t at = 0; (at = code.find(directive, at)) != std::string_view::npos;) {
    at += directive.size();
    for (const std::string_view glob : go_words(code.substr(at, code.find('\n', at) - at))) {
      for (const fs::path& path : sources.expand(folder, glob.substr(glob.starts_with("all:") ? 4 : 0))) {
        sources.add_tree(path, Use::read);
      }
    }
  }
}

void add_go_packages(SourceSet& sources, const fs::path& module) {
  const auto files = sources.walk(module, [&](const fs::path& path) {
    if (sources.is_folder(path)) {
      return path != module && (is_named(path, {".*", "testdata", "vendor"}) || sources.is_file(path / "go.mod"));
    }
    return is_named(path, {".*", "_*", "*_test.go"});
  });
  std::string all_code;
  std::set<fs::path> packages;
  for (const fs::path& file : files) {
    if (is_named(file, {"*.go"})) {
      const std::string code = sources.peek(file);
      add_embedded(sources, file.parent_path(), code);
      all_code += code.substr(0, code.find("\nfunc "));
      packages.insert(file.parent_path());
    }
  }
  for (const fs::path& package : packages) {
    const bool is_imported =
        package == module || contains(all_code, "/" + package.lexically_relative(module).string() + "\"");
    for (const fs::path& file : files) {
      if (file.parent_path() == package &&
          is_named(file, {"*.go", "*.s", "*.S", "*.c", "*.cc", "*.cpp", "*.h", "*.syso"})) {
        sources.add_tree(file, is_imported ? Use::read : Use::maybe);
      }
    }
  }
}

// Takes a go.mod or a go.work. The lines of a module count only if the build starts from it, so `is_main` says that.
void add_go_manifest(SourceSet& sources, const fs::path& file, bool is_main) {
  const fs::path folder = file.parent_path();
  const bool is_workspace = !is_named(file, {"go.mod"});
  if (sources.add(file)) {
    sources.add(is_workspace ? fs::path(file.string() + ".sum") : folder / "go.sum");
    if (!is_workspace) {
      add_go_packages(sources, folder);
    }
  }
  for (const std::string& module : is_main ? local_modules(sources.peek(file)) : std::vector<std::string>{}) {
    sources.make_relative(file, module, folder);
    add_go_manifest(sources, path_from(folder, module) / "go.mod", is_workspace);
  }
}

// The go.work that Go would use in the module's folder, if the module is part of it.
std::optional<fs::path> go_workspace_of(SourceSet& sources, const fs::path& module) {
  const char* chosen = std::getenv("GOWORK");
  fs::path file = chosen != nullptr && chosen != std::string_view("auto") ? chosen : "";
  for (fs::path folder = module; file.empty() && folder.has_relative_path(); folder = folder.parent_path()) {
    file = sources.is_file(folder / "go.work") ? folder / "go.work" : "";
  }
  const auto is_module = [&](const std::string& used) {
    std::error_code absent;
    return fs::equivalent(path_from(file.parent_path(), used), module, absent);
  };
  return file.is_absolute() && std::ranges::any_of(local_modules(sources.peek(file)), is_module) ? std::optional(file)
                                                                                                 : std::nullopt;
}

}  // namespace

ProjectFolders add_go_sources(SourceSet& sources, const fs::path& named, const PackageNames& packages) {
  const auto module = find_folder(sources, named, [&](const fs::path& folder) {
    return declares_module(sources.peek(folder / "go.mod"), packages.at(0));
  });
  if (!module) {
    throw UserError(named.string() + ": no go.mod in it declares the module " + packages.at(0));
  }
  const fs::path start = go_workspace_of(sources, *module).value_or(*module / "go.mod");
  add_go_manifest(sources, start, true);
  return {*module, start.parent_path()};
}

}  // namespace rmqconform
