#include "harness/clients/named_client.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/digest.hpp"
#include "base/errors.hpp"
#include "harness/clients/driver_build.hpp"
#include "harness/clients/tools.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

bool is_exact_version(std::string_view word) {
  const auto packages = {".tgz", ".gz", ".jar", ".whl", ".crate", ".zip"};
  const std::string_view number = word.substr(word.starts_with('v') ? 1 : 0);
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '+' || c == '_';
  };
  return !number.empty() && std::isdigit(number[0]) != 0 && std::ranges::all_of(word, fits) &&
         std::ranges::count(word, '.') >= 2 && !word.ends_with(".x") && !word.ends_with("SNAPSHOT") &&
         std::ranges::none_of(packages, [&](const char* ending) { return word.ends_with(ending); });
}

std::vector<const SourceSet*> source_sets_of(const NamedClient& named) {
  std::vector<const SourceSet*> sets{&named.driver.edited_files()};
  if (named.checkout) {
    sets.push_back(&named.checkout->sources());
  }
  return sets;
}

}  // namespace

NamedClient::NamedClient(const std::string& client, const fs::path& edited) : driver(client_name_in(client), edited) {
  const size_t at = client.find('@');
  const std::string word = at == std::string::npos ? text(driver.manifest(), "version") : client.substr(at + 1);
  if (is_installed() && (word.empty() || (is_exact_version(word) && !fs::exists(word)))) {
    throw UserError(
        fmt::format("{0} is not published as a package. Build and install it, and name the folder that you installed "
                    "it into: --client {0}@PREFIX",
                    driver.client()));
  }
  if (is_exact_version(word) && !is_installed()) {
    version = word;
    return;
  }
  // The shell does not expand a tilde after "@".
  const fs::path path = word.starts_with("~/") ? environment_variable("HOME") + word.substr(1) : word;
  if (std::error_code ignored; is_installed() && !fs::is_directory(path, ignored)) {
    throw UserError(
        fmt::format("{}: \"{}\" is not a folder; name the folder that you installed the client into", client, word));
  }
  if (std::error_code ignored; !fs::exists(path, ignored)) {
    throw UserError(fmt::format("{}: \"{}\" is neither a file, a folder nor an exact published version", client, word));
  }
  checkout.emplace(path, text(driver.manifest(), "build_system"), names_in(member(driver.manifest(), "packages")));
}

bool NamedClient::is_installed() const {
  return text(driver.manifest(), "build_system") == "installed";
}

std::string NamedClient::digest() const {
  if (!checkout) {
    return sha256(driver.hash() + version);
  }
  const ProjectFolders& folders = checkout->folders();
  return sha256(fmt::format("{}{}\n{}\n{}\n{}\n{}", is_installed() ? folders.client.string() : "", driver.hash(),
                            checkout->checksums(), checkout->content_hash(),
                            folders.client.lexically_relative(checkout->root()).string(),
                            folders.workspace.lexically_relative(checkout->root()).string()));
}

std::vector<fs::path> client_files(const std::string& client, const fs::path& edited) {
  const NamedClient named(client, edited);
  std::vector<fs::path> files;
  for (const SourceSet* sources : source_sets_of(named)) {
    for (const auto& [file, source] : sources->files()) {
      files.emplace_back(file);
    }
  }
  return files;
}

ClientWatch::ClientWatch(std::string client, fs::path edited) : client_(std::move(client)), edited_(std::move(edited)) {
  read();
}

void ClientWatch::read() {
  const NamedClient named(client_, edited_);
  digest_ = named.digest();
  stamps_.clear();
  for (const SourceSet* sources : source_sets_of(named)) {
    stamps_.insert(sources->stamps().begin(), sources->stamps().end());
  }
}

bool ClientWatch::changed() {
  bool is_touched = false;
  for (auto& [path, stamp] : stamps_) {
    const FileStamp now = stamp_of(path);
    is_touched |= std::exchange(stamp, now) != now;
  }
  if (!is_touched) {
    return false;
  }
  const std::string before = digest_;
  try {
    read();
  } catch (const std::runtime_error& error) {
    digest_ = error.what();
  }
  return digest_ != before;
}

}  // namespace rmqconform
