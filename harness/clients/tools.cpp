#include "harness/clients/tools.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "base/text.hpp"
#include "harness/process/child.hpp"

namespace rmqconform {
namespace {

// The first run of digits and dots, as "1.22.3" in "go version go1.22.3 linux/amd64".
std::string_view version_in(std::string_view words) {
  words.remove_prefix(std::min(words.find_first_of("0123456789"), words.size()));
  return words.substr(0, words.find_first_not_of("0123456789."));
}

std::vector<int64_t> numbers_of(std::string_view version) {
  std::vector<int64_t> numbers;
  for (const std::string_view part : split(version, '.')) {
    numbers.push_back(to_integer(part).value_or(0));
  }
  return numbers;
}

// Empty if it does not say, as Java 8 does not.
std::string reported_version(const std::string& command) {
  // In a project's folder, go and rustup would download the toolchain that it names. A JVM announces these options.
  Child tool(
      {.command = {command, command == "go" ? "version" : "--version"},
       .folder = "/",
       .environment = {
           {"JAVA_TOOL_OPTIONS", std::nullopt}, {"JDK_JAVA_OPTIONS", std::nullopt}, {"_JAVA_OPTIONS", std::nullopt}}});
  return tool.wait_for(std::chrono::seconds(30)) == 0 ? std::string(version_in(tool.output())) : "";
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> missing_tools(const Json& manifest) {
  std::map<std::string, std::vector<std::string>> commands_by_product;
  for (const auto& tool : members(manifest, "tools")) {
    if (!find_program(tool.key())) {
      commands_by_product[std::string(as_text(tool.value()))].emplace_back(tool.key());
    }
  }
  std::vector<std::string> missing;
  missing.reserve(commands_by_product.size());
  for (const auto& [product, commands] : commands_by_product) {
    const std::string names = join(commands, ", ");
    missing.push_back(names == product ? product : fmt::format("{} ({})", product, names));
  }
  return missing;
}

std::vector<std::string> outdated_tools(const Json& manifest) {
  std::vector<std::string> outdated;
  std::set<std::string_view> asked;
  for (const auto& tool : members(manifest, "tools")) {
    const std::string command(tool.key());
    const std::string_view product = as_text(tool.value());
    if (product.find(" or later") == std::string_view::npos || !find_program(command) ||
        !asked.insert(product).second) {
      continue;
    }
    if (const std::string found = reported_version(command); numbers_of(found) < numbers_of(version_in(product))) {
      outdated.push_back(
          fmt::format("{} ({} {})", product, command, found.empty() ? "gives no version" : "is " + found));
    }
  }
  return outdated;
}

}  // namespace rmqconform
