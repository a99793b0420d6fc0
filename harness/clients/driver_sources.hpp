#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/embedded.hpp"
#include "base/json.hpp"
#include "harness/checkouts/source_set.hpp"

namespace rmqconform {

EmbeddedFiles embedded_drivers();
std::vector<std::string> client_names();

// The source of one client's driver, with the folders that it shares. docs/drivers.md has the layout.
class DriverSources {
 public:
  // From the binary, or from a folder that write_to() made and someone edited. Throws a UserError.
  explicit DriverSources(const std::string& client, const std::filesystem::path& edited = {});

  const std::string& client() const { return client_; }
  const Json& manifest() const { return manifest_; }
  // Empty for a driver from the binary.
  const SourceSet& edited_files() const { return edited_; }
  std::string hash() const;
  void write_to(const std::filesystem::path& folder) const;

 private:
  void add_folder(const std::string& name, const std::filesystem::path& edited);

  std::string client_;
  Json manifest_;
  std::map<std::string, std::string> files_;
  SourceSet edited_;
};

}  // namespace rmqconform
