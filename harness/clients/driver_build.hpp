#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace rmqconform {

class CacheEntry;

// How to start a driver, and what it holds.
struct DriverProgram {
  std::vector<std::string> command;
  std::string content_hash;  // Of the client build; empty for a driver that we did not build.
  // The cache keeps the driver while any copy of this object exists.
  std::shared_ptr<const CacheEntry> cache_entry;
};

// A command of the user's own, for the shell. It works with a scratch HOME even if its interpreter is a shim.
DriverProgram shell_driver(const std::string& command);

// The NAME of NAME@VERSION or NAME@PATH.
inline std::string client_name_in(const std::string& client) {
  return client.substr(0, client.find('@'));
}

// Builds the driver for NAME, NAME@VERSION or NAME@PATH, unless the cache has it. `edited` is a folder of driver
// sources to use in place of ours. `announce` is told before a build starts. Throws a UserError.
DriverProgram build_driver(const std::string& client, const std::filesystem::path& edited,
                           const std::function<void(const std::string&)>& announce);

}  // namespace rmqconform
