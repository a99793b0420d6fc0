#include <algorithm>

#include "base/errors.hpp"
#include "harness/checkouts/build_systems.hpp"
#include "harness/checkouts/file_kinds.hpp"
#include "harness/checkouts/manifest_text.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

// The strings that a TOML file assigns to `key`, in any table, alone or in an array.
std::vector<std::string> toml_strings(std::string_view toml, std::string_view key) {
  std::string code = " ";
  for (const std::string_view line : words_in(toml, "\n")) {
    code.append(trimmed(line).starts_with('#') ? "" : line.substr(0, line.find(" # "))).append("\n");
  }
  std::vector<std::string> strings;
  for (size_t at = 0; (at = code.find(key, at + 1)) != std::string::npos;) {
    std::string_view value = trimmed(std::string_view(code).substr(at + key.size()), " \t");
    if (!contains(" \t\n{,.", code.substr(at - 1, 1)) || !value.starts_with('=')) {
      continue;
    }
    value = trimmed(value.substr(1), " \t");
    const size_t end = value.find(value.starts_with('[') ? ']' : value[0], 1);
    if (value.find_first_of("[\"'") == 0 && end != std::string_view::npos) {
      const auto quoted = quoted_in(value.substr(0, end + 1));
      strings.insert(strings.end(), quoted.begin(), quoted.end());
    }
  }
  return strings;
}

bool declares_crate(std::string_view manifest, std::string_view name) {
  const std::string_view package = manifest.substr(std::min(manifest.find("[package]"), manifest.size()));
  const auto names = toml_strings(package.substr(0, package.find("\n[")), "name");
  return !names.empty() && names[0] == name;
}

// A Rust file, and the files that it names in include_str!, include_bytes!, include! and #[path].
void add_rust_file(SourceSet& sources, const fs::path& file, const fs::path& crate) {
  const std::string code = sources.add(file).value_or("");
  for (const std::string_view opening : {"include_str!", "include_bytes!", "include!", "#[path", "path = \""}) {
    for (size_t at = 0; is_named(file, {"*.rs"}) && (at = code.find(opening, at)) != std::string::npos; ++at) {
      for (const std::string_view name :
           quoted_in(std::string_view(code).substr(at, code.find_first_of(";]", at) - at))) {
        // A name with a slash in front follows CARGO_MANIFEST_DIR.
        const fs::path folder = name.starts_with('/') ? crate : file.parent_path();
        add_rust_file(sources, path_from(folder, trimmed(name, "/")), crate);
      }
    }
  }
}

// A build script reads what it likes. We take the paths that it spells out.
void add_build_script(SourceSet& sources, const fs::path& script, const fs::path& crate) {
  add_rust_file(sources, script, crate);
  const std::string code = sources.peek(script);
  for (const std::string_view name : quoted_in(code)) {
    const fs::path path = path_from(crate, trimmed(name.substr(name.find('=') + 1), "/"));
    if (sources.is_file(path)) {
      sources.add(path);
    } else if (!is_within(crate, path) && !is_derived_folder(path)) {
      sources.add_tree(path, Use::maybe);
      sources.add_tree(path, Use::read, [&](const fs::path& file) {
        return sources.is_file(file) && !is_named(file, {"*.proto", "*.c", "*.h"});
      });
    }
  }
}

void add_crate(SourceSet& sources, const fs::path& folder);

// Path dependencies, patches, and the files of targets.
void add_cargo_paths(SourceSet& sources, const fs::path& file, std::string_view toml, const fs::path& folder) {
  for (const char* key : {"path", "paths"}) {
    for (const std::string& name : toml_strings(toml, key)) {
      sources.make_relative(file, name, folder);
      const fs::path path = path_from(folder, name);
      if (sources.is_file(path)) {
        add_rust_file(sources, path, folder);
      } else {
        add_crate(sources, path);
      }
    }
  }
}

std::optional<fs::path> cargo_workspace_of(SourceSet& sources, const fs::path& crate) {
  if (const auto named = toml_strings(sources.peek(crate / "Cargo.toml"), "workspace"); !named.empty()) {
    return path_from(crate, named[0]);
  }
  for (const fs::path& folder : enclosing_folders(crate)) {
    if (contains("\n" + sources.peek(folder / "Cargo.toml"), "\n[workspace")) {
      return folder;
    }
  }
  return std::nullopt;
}

void add_crate(SourceSet& sources, const fs::path& folder) {
  const auto manifest = sources.add(folder / "Cargo.toml");
  if (!manifest) {
    return;
  }
  // Cargo refuses a workspace if any member lacks a target's file, and a member can inherit from its workspace.
  add_crate(sources, cargo_workspace_of(sources, folder).value_or(folder));
  for (const std::string& glob : toml_strings(*manifest, "members")) {
    for (const fs::path& member : sources.expand(folder, glob)) {
      add_crate(sources, member);
    }
  }
  add_cargo_paths(sources, folder / "Cargo.toml", *manifest, folder);
  if (!contains(*manifest, "[package]")) {
    return;
  }

  const auto is_not_rust = [&](const fs::path& path) {
    return sources.is_folder(path) ? path != folder && sources.is_file(path / "Cargo.toml") : !is_named(path, {"*.rs"});
  };
  std::vector<fs::path> code_folders{folder / "src"};
  const std::string_view library =
      std::string_view(*manifest).substr(std::min(manifest->find("[lib]"), manifest->size()));
  for (const std::string& root : toml_strings(library.substr(0, library.find("\n[")), "path")) {
    code_folders.push_back(path_from(folder, root).parent_path());
  }
  for (const fs::path& code : code_folders) {
    for (const fs::path& file : sources.walk(code, is_not_rust)) {
      add_rust_file(sources, file, folder);
    }
  }
  for (const char* targets : {"benches", "examples", "tests"}) {
    sources.add_tree(folder / targets, Use::present, is_not_rust);
  }
  const auto script = toml_strings(*manifest, "build");
  add_build_script(sources, path_from(folder, script.empty() ? "build.rs" : script[0]), folder);
}

}  // namespace

ProjectFolders add_cargo_sources(SourceSet& sources, const fs::path& named, const PackageNames& packages) {
  const auto crate = find_folder(sources, named, [&](const fs::path& folder) {
    return declares_crate(sources.peek(folder / "Cargo.toml"), packages.at(0));
  });
  if (!crate) {
    throw UserError(named.string() + ": no Cargo.toml in it declares the package " + packages.at(0));
  }
  add_crate(sources, *crate);
  const fs::path workspace = cargo_workspace_of(sources, *crate).value_or(*crate);
  sources.add(workspace / "Cargo.lock");
  for (const fs::path& folder : enclosing_folders(workspace)) {
    for (const char* name : {"rust-toolchain", "rust-toolchain.toml", ".cargo/config", ".cargo/config.toml"}) {
      add_cargo_paths(sources, folder / name, sources.add(folder / name).value_or(""), folder);
    }
  }
  return {*crate, workspace};
}

}  // namespace rmqconform
