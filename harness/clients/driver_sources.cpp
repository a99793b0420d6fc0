#include "harness/clients/driver_sources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/digest.hpp"
#include "base/document.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace rmqconform {
namespace {

constexpr std::string_view drivers_folder = "harness/drivers/";
constexpr std::string_view manifest_name = "/driver.json";

}  // namespace

std::vector<std::string> client_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_drivers()) {
    if (file.path.ends_with(manifest_name)) {
      names.emplace_back(split(file.path.substr(drivers_folder.size()), '/').front());
    }
  }
  std::ranges::sort(names);
  return names;
}

DriverSources::DriverSources(const std::string& client, const std::filesystem::path& edited) : client_(client) {
  if (const auto known = client_names(); edited.empty() && !std::ranges::binary_search(known, client)) {
    throw UserError(fmt::format("unknown client \"{}\"; choose from: {}", client, join(known, ", ")));
  }
  add_folder(client, edited);
  const std::string manifest = client + std::string(manifest_name);
  manifest_ = (edited.empty() ? Document(manifest, files_.at(manifest)) : Document::read(edited / manifest)).root();
  // A driver that an earlier release exported does not say how its client is built.
  const EmbeddedFile* ours = find_embedded(embedded_drivers(), std::string(drivers_folder) + manifest);
  if (ours != nullptr && manifest_.is_object() && !has(manifest_, "build_system")) {
    for (const char* key : {"build_system", "packages"}) {
      manifest_.as_object()[key] = member(parse_json(ours->content), key);
    }
  }
  for (const Json& shared : items(manifest_, "shares")) {
    add_folder(std::string(as_text(shared)), edited);
  }
}

void DriverSources::add_folder(const std::string& name, const std::filesystem::path& edited) {
  if (edited.empty()) {
    for (const EmbeddedFile& file : embedded_drivers()) {
      if (const std::string_view path = file.path.substr(drivers_folder.size()); path.starts_with(name + "/")) {
        files_.emplace(path, file.content);
      }
    }
    return;
  }
  if (!std::filesystem::is_directory(edited / name)) {
    throw UserError(fmt::format("{} has no folder \"{}\"; `rmqconform export-driver` makes it", edited.string(), name));
  }
  const std::filesystem::path top = std::filesystem::canonical(edited);
  edited_.add_tree(top / name, Use::read);
  for (const auto& [file, source] : edited_.files()) {
    files_.emplace(std::filesystem::path(file).lexically_relative(top), read_source(file));
  }
}

std::string DriverSources::hash() const {
  std::string all;
  for (const auto& [path, content] : files_) {
    all += path + '\0' + sha256(content);
  }
  return sha256(all);
}

void DriverSources::write_to(const std::filesystem::path& folder) const {
  namespace fs = std::filesystem;
  for (const auto& [path, content] : files_) {
    fs::create_directories((folder / path).parent_path());
    write_file(folder / path, content);
    if (content.starts_with("#!")) {
      fs::permissions(folder / path, fs::perms::owner_exec, fs::perm_options::add);
    }
  }
}

}  // namespace rmqconform
