#include <algorithm>

#include "base/errors.hpp"
#include "harness/checkouts/build_systems.hpp"
#include "harness/checkouts/file_kinds.hpp"
#include "harness/checkouts/manifest_text.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

Json package_in(SourceSet& sources, const fs::path& folder) {
  return parse_manifest_json(sources.peek(folder / "package.json"));
}

// The part of a glob before the first name with a wildcard.
fs::path fixed_part(const fs::path& folder, std::string_view glob) {
  const size_t wildcard = glob.find_first_of("*?{");
  return path_from(
      folder, trimmed(wildcard == std::string_view::npos ? glob : glob.substr(0, glob.rfind('/', wildcard) + 1), "/"));
}

// The members of the workspace at `root`, by name.
std::map<std::string, fs::path> npm_members(SourceSet& sources, const fs::path& root) {
  const Json workspaces = member(package_in(sources, root), "workspaces");
  std::map<std::string, fs::path> members;
  for (const Json& glob : as_list(workspaces.is_object() ? member(workspaces, "packages") : workspaces)) {
    for (const fs::path& folder : sources.expand(root, as_text(glob))) {
      if (sources.is_file(folder / "package.json")) {
        members[text(package_in(sources, folder), "name", folder.filename().string())] = folder;
      }
    }
  }
  return members;
}

class NpmProject {
 public:
  NpmProject(SourceSet& sources, fs::path workspace)
      : sources_(sources), workspace_(std::move(workspace)), members_(npm_members(sources, workspace_)) {
    for (const char* name : {"package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc"}) {
      sources_.add(workspace_ / name);
    }
    for (const auto& [name, folder] : members_) {
      sources_.add(folder / "package.json");
    }
  }

  // The driver's build runs these two scripts of a TypeScript client, so their output in the checkout is no source.
  void add_typescript_build(const fs::path& folder) {
    const Json scripts = member(package_in(sources_, folder), "scripts");
    generates_bindings_ = has(scripts, "build:grpc");
    configs_.push_back(folder / "tsconfig.json");
    for (const char* script : {"tsc", "build:grpc"}) {
      add_script(folder, scripts, script);
    }

    std::vector<fs::path> roots;
    for (size_t next = 0; next < configs_.size(); ++next) {
      add_tsconfig(fs::path(configs_[next]), roots);
    }
    for (const fs::path& root : roots.empty() ? std::vector{folder} : roots) {
      for (const fs::path& file : sources_.walk(root, skips_)) {
        if (is_named(file, {"*.ts", "*.tsx", "*.mts", "*.cts"}) || (allows_js_ && is_named(file, {"*.js"}))) {
          add_code(file);
        }
      }
    }
    sources_.add_tree(folder / "proto", Use::read,
                      [&](const fs::path& path) { return sources_.is_file(path) && !is_named(path, {"*.proto"}); });
  }

  // What a package ships, and the local packages that it depends on.
  void add_package(const fs::path& folder, bool is_built) {
    if (!packages_.insert(folder).second) {
      return;
    }
    const Json package = package_in(sources_, folder);
    sources_.add(folder / "package.json");
    add_import(path_from(folder, text(package, "main", "index.js")));
    for (const Json& glob : items(package, "files")) {
      const fs::path shipped = fixed_part(folder, as_text(glob));
      sources_.add_tree(shipped, shipped == folder ? Use::present : Use::maybe, skips_);
      for (const fs::path& file : is_built ? sources_.walk(shipped) : std::vector<fs::path>{}) {
        if (is_named(file, {"*.js", "*.cjs", "*.mjs", "*.node", "*.proto"})) {
          add_code(file);
        }
      }
    }
    if (!has(package, "files")) {
      sources_.add_tree(folder, Use::present, skips_);
      sources_.add_tree(folder, Use::maybe, [&](const fs::path& path) {
        return skips_(path) || (sources_.is_file(path) && !is_named(path, {"*.js", "*.cjs", "*.mjs"}));
      });
    }
    add_dependencies(folder);
  }

  void add_dependencies(const fs::path& folder) {
    const Json package = package_in(sources_, folder);
    for (const char* kind : {"dependencies", "devDependencies", "optionalDependencies", "overrides"}) {
      for (const auto& dependency : members(package, kind)) {
        std::string_view place = as_text(dependency.value());
        const bool is_local = place.starts_with("file:") || place.find_first_of("./") == 0;
        place.remove_prefix(place.starts_with("file:") ? std::string_view("file:").size() : 0);
        if (is_local) {
          sources_.make_relative(folder / "package.json", place, folder);
          sources_.make_relative(workspace_ / "package-lock.json", place, folder);
          sources_.add(path_from(folder, place));
          add_package(path_from(folder, place), true);
        } else if (const auto found = members_.find(std::string(dependency.key())); found != members_.end()) {
          add_package(found->second, true);
        }
      }
    }
  }

 private:
  void add_script(const fs::path& folder, const Json& scripts, const std::string& name) {
    if (!has(scripts, name) || !scripts_.insert(name).second) {
      return;
    }
    add_script(folder, scripts, "pre" + name);
    add_script(folder, scripts, "post" + name);
    std::string_view previous;
    for (const std::string_view word : words_in(as_text(member(scripts, name)), " &|;=\"'")) {
      if (previous == "run") {
        add_script(folder, scripts, std::string(word));
      } else if (previous == "-p" || previous == "--project" || previous == "-b" || previous == "--build") {
        configs_.push_back(path_from(folder, word));
      } else if (!word.starts_with('/')) {
        add_code(path_from(folder, word));
      }
      previous = word;
    }
  }

  // Adds to `roots` the files and folders that it compiles, and to `configs_` the settings that it refers to.
  void add_tsconfig(fs::path file, std::vector<fs::path>& roots) {
    if (!sources_.is_file(file)) {
      file += sources_.is_folder(file) ? "/tsconfig.json" : ".json";
    }
    const fs::path folder = file.parent_path();
    const Json config = parse_manifest_json(skips_(file) ? "" : sources_.add(file).value_or(""));
    const Json& options = member(config, "compilerOptions");
    allows_js_ = allows_js_ || flag(options, "allowJs");
    if (has(options, "outDir")) {
      output_folders_.insert(path_from(folder, text(options, "outDir")));
    }
    for (const Json& base : as_list(member(config, "extends"))) {
      configs_.push_back(path_from(folder, as_text(base)));
    }
    for (const Json& reference : items(config, "references")) {
      configs_.push_back(path_from(folder, text(reference, "path")));
    }
    for (const auto& alias : members(options, "paths")) {
      for (const Json& glob : as_list(alias.value())) {
        const fs::path target = fixed_part(path_from(folder, text(options, "baseUrl")), as_text(glob));
        add_import(target);
        if (!is_within(folder, target)) {
          sources_.add_tree(target, Use::maybe, skips_);
        }
      }
    }
    for (const JsonArray& globs : {items(config, "include"), items(config, "files"), items(options, "typeRoots")}) {
      for (const Json& glob : globs) {
        if (!contains(as_text(glob), "node_modules")) {
          roots.push_back(fixed_part(folder, as_text(glob)));
        }
      }
    }
  }

  // A file, and all that it imports by a relative path.
  void add_code(const fs::path& file) {
    const std::string code = skips_(file) ? "" : sources_.add(file).value_or("");
    for (const std::string_view name : quoted_in(is_named(file, {"*js", "*ts", "*.tsx"}) ? code : std::string_view())) {
      if (name.starts_with("./") || name.starts_with("../")) {
        add_import(path_from(file.parent_path(), name));
      }
    }
  }

  void add_import(const fs::path& path) {
    // TypeScript reads "./name.js" as name.ts.
    const std::string stem = is_named(path, {"*.js"}) ? fs::path(path).replace_extension() : path;
    for (const char* ending : {".ts", ".tsx", "", ".js", ".json", ".node", "/index.ts", "/index.js"}) {
      if (sources_.is_file(stem + ending)) {
        add_code(stem + ending);
        break;
      }
    }
    if (!sources_.is_file(stem + ".ts")) {
      add_code(stem + ".d.ts");
    }
  }

  SourceSet& sources_;
  fs::path workspace_;
  std::map<std::string, fs::path> members_;
  std::set<fs::path> packages_;
  std::set<std::string> scripts_;
  std::vector<fs::path> configs_;
  std::set<fs::path> output_folders_;
  bool generates_bindings_ = false;
  bool allows_js_ = false;
  const SourceSet::Filter skips_ = [this](const fs::path& path) {
    return (generates_bindings_ && is_named(path, {"*_pb.js", "*_pb.d.ts"})) || is_named(path, {"*.tsbuildinfo"}) ||
           contains(path.native().substr(std::min(workspace_.native().size(), path.native().size())),
                    "/node_modules/") ||
           std::ranges::any_of(output_folders_, [&](const fs::path& output) { return is_within(path, output); });
  };
};

fs::path find_npm_client(SourceSet& sources, const fs::path& named, const std::string& name) {
  // A fork may have another name.
  for (const fs::path& folder : {named / "nodejs", named}) {
    if (sources.is_file(folder / "package.json") && npm_members(sources, folder).empty()) {
      return fs::canonical(folder);
    }
  }
  const auto found = find_folder(
      sources, named, [&](const fs::path& folder) { return text(package_in(sources, folder), "name") == name; });
  if (!found) {
    throw UserError(named.string() + ": no package.json in it declares the package " + name);
  }
  return *found;
}

}  // namespace

ProjectFolders add_npm_sources(SourceSet& sources, const fs::path& named, const PackageNames& packages) {
  const fs::path client = find_npm_client(sources, named, packages.at(0));
  fs::path workspace = client;
  for (const fs::path& folder : enclosing_folders(client)) {
    for (const auto& [name, member] : npm_members(sources, folder)) {
      workspace = member == client ? folder : workspace;
    }
  }
  NpmProject project(sources, workspace);
  // A built package ships its sources too, but not the compiler's settings.
  const bool is_built = !sources.is_file(client / "tsconfig.json");
  if (!is_built) {
    project.add_typescript_build(client);
  }
  project.add_package(client, is_built);
  project.add_dependencies(workspace);
  return {client, workspace};
}

}  // namespace rmqconform
