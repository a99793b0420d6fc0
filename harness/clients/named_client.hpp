#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/checkouts/checkout.hpp"
#include "harness/clients/driver_sources.hpp"

namespace rmqconform {

// What `--client` and `--driver-source` name, as it is on disk now.
struct NamedClient {
  // `client` is NAME, NAME@VERSION or NAME@PATH. `edited` is a folder of driver sources to use in place of ours, or
  // empty. Throws a UserError.
  NamedClient(const std::string& client, const std::filesystem::path& edited);

  // Whether the user names an install prefix. The driver then uses the prefix's other libraries in their place.
  bool is_installed() const;
  // Changes whenever a build of it could.
  std::string digest() const;

  DriverSources driver;
  std::string version;               // For a published client.
  std::optional<Checkout> checkout;  // For a folder or a package file.
};

// The user's files that a build of this client reads. They are absolute paths. Throws a UserError.
std::vector<std::filesystem::path> client_files(const std::string& client, const std::filesystem::path& edited);

// Tells when a client needs to be built again. Make it before the build, so that no edit is missed.
class ClientWatch {
 public:
  // Throws a UserError.
  ClientWatch(std::string client, std::filesystem::path edited);

  // True once after each change to the sources. It reads no file until one of them or its folder is touched. A
  // checkout that can no longer be read has changed too, and the build then says why.
  bool changed();

 private:
  void read();

  std::string client_;
  std::filesystem::path edited_;
  std::string digest_;
  std::map<std::string, FileStamp> stamps_;
};

}  // namespace rmqconform
