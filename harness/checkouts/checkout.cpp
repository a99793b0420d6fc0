#include "harness/checkouts/checkout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "base/digest.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "harness/checkouts/file_kinds.hpp"
#include "harness/checkouts/ignore_rules.hpp"
#include "harness/checkouts/manifest_text.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

ProjectFolders add_sources(SourceSet& sources, const fs::path& path, const std::string& build_system,
                           const PackageNames& packages) {
  static const std::map<std::string, decltype(&add_go_sources)> build_systems = {
      {"cargo", add_cargo_sources}, {"go", add_go_sources},   {"installed", add_installed_sources},
      {"maven", add_maven_sources}, {"npm", add_npm_sources}, {"python", add_python_sources}};
  if (!sources.is_folder(path)) {
    if (!sources.add(path)) {
      throw UserError(path.string() + " is neither a regular file nor a folder");
    }
    return {path, path};
  }
  if (build_system.empty()) {
    sources.add_tree(path, Use::maybe);
    return {path, path};
  }
  if (!build_systems.contains(build_system) || packages.empty()) {
    throw UserError(
        R"(driver.json: "build_system" is cargo, go, installed, maven, npm or python, and needs "packages")");
  }
  return build_systems.at(build_system)(sources, path, packages);
}

bool is_same_file(const fs::directory_entry& entry, const SourceFile& source) {
  const fs::file_status status = entry.symlink_status();
  return fs::is_regular_file(status) &&
         ((status.permissions() & fs::perms::owner_exec) != fs::perms::none) == source.executable &&
         sha256(read_source(entry)) == source.digest;
}

// Removes from `copy` all that differs from `files`, and notes in `kept` the files that are right.
void remove_outdated(const fs::path& copy, const fs::path& original, const std::map<std::string, SourceFile>& files,
                     std::set<std::string>& kept) {
  for (const auto& entry : std::vector<fs::directory_entry>(fs::directory_iterator(copy), {})) {
    const fs::path source = original / entry.path().filename();
    const auto file = files.find(source);
    if (file != files.end() && is_same_file(entry, file->second)) {
      kept.insert(source);
    } else if (file != files.end() || !fs::is_directory(entry.symlink_status())) {
      fs::remove_all(entry);
    } else if (!is_named(source, {"node_modules"}) &&
               !(is_named(source, {"target"}) && files.contains(original / "pom.xml"))) {
      remove_outdated(entry, source, files, kept);
      std::error_code not_empty;
      fs::remove(entry, not_empty);
    }
  }
}

}  // namespace

Checkout::Checkout(const fs::path& path, const std::string& build_system, const PackageNames& packages) {
  // A package keeps its own name, which pip needs.
  const fs::path named =
      fs::is_directory(path) ? fs::canonical(path) : fs::canonical(fs::absolute(path).parent_path()) / path.filename();
  folders_ = add_sources(sources_, named, build_system, packages);
  root_ = sources_.is_folder(folders_.workspace) ? folders_.workspace : folders_.workspace.parent_path();
  for (const auto& [file, source] : sources_.files()) {
    while (!is_within(file, root_)) {
      root_ = root_.parent_path();
    }
  }
}

std::string Checkout::content_hash() const {
  if (const auto package = sources_.files().find(folders_.client); package != sources_.files().end()) {
    return "sha256:" + lower(to_hex(package->second.digest));
  }
  IgnoreRules rules(enclosing_folders(folders_.client).back());
  if (rules.ignores(folders_.client, true)) {
    // The checkout is no part of the repository that it was unpacked in.
    rules = IgnoreRules(root_);
  }
  // Paths start at the client's folder, so that it does not matter which folder the user named or what it is called.
  std::set<std::string> lines;
  for (const auto& [file, source] : sources_.files()) {
    if (source.use == Use::read || (source.use == Use::maybe && !rules.ignores(file))) {
      lines.insert(fs::path(file).lexically_relative(folders_.client).string() + '\0' + source.digest);
    }
  }
  return "sha256:" + lower(to_hex(sha256(join({lines.begin(), lines.end()}, ""))));
}

std::string Checkout::checksums() const {
  std::string lines;
  for (const auto& [file, source] : sources_.files()) {
    lines += fmt::format("{} {}{}\n", lower(to_hex(source.digest)), source.executable ? '*' : ' ',
                         printable(fs::path(file).lexically_relative(root_).string()));
  }
  return lines;
}

void Checkout::update_copy(const fs::path& copy) const {
  std::set<std::string> kept;
  fs::create_directories(copy);
  remove_outdated(copy, root_, sources_.files(), kept);
  for (const auto& [file, source] : sources_.files()) {
    if (kept.contains(file)) {
      continue;
    }
    const std::string content = source.content ? *source.content : read_source(file);
    if (sha256(content) != source.digest) {
      throw UserError(file + " changed while it was being copied; try again");
    }
    const fs::path target = copy / fs::path(file).lexically_relative(root_);
    fs::create_directories(target.parent_path());
    fs::remove(target);
    // Not write_file, which would wait for the disk each time. The next update replaces a file that was cut short.
    if (std::ofstream stream(target, std::ios::binary); !(stream << content).flush()) {
      throw UserError(fmt::format("{}: cannot write: {}", target.string(), std::generic_category().message(errno)));
    }
    if (source.executable) {
      fs::permissions(target, fs::perms::owner_exec, fs::perm_options::add);
    }
  }
}

std::vector<fs::path> Checkout::missing_submodules() const {
  std::vector<fs::path> missing;
  for (const fs::path& folder : enclosing_folders(folders_.client)) {
    std::ifstream list(folder / ".gitmodules");
    for (std::string line; std::getline(list, line);) {
      const auto words = words_in(line, "=");
      if (words.size() != 2 || trimmed(words[0]) != "path") {
        continue;
      }
      const fs::path submodule = path_from(folder, trimmed(words[1]));
      if (sources_.needs(submodule) && (!fs::exists(submodule) || fs::is_empty(submodule))) {
        missing.push_back(submodule);
      }
    }
  }
  return missing;
}

}  // namespace rmqconform
