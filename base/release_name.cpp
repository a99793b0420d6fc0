#include "base/release_name.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace rmqconform {

// The number is a position in the server's MQVersion.Version, which lists a snapshot and then a release for each
// version. Each block of that list has the same number of patch versions for every minor version.
std::string release_name(int64_t protocol_version) {
  struct Block {
    int first_number, end_number, major, first_minor, first_patch, patches;
  };
  for (const Block& block : {Block{16, 46, 3, 0, 1, 15}, Block{46, 86, 3, 1, 0, 10}, Block{86, 212, 3, 3, 1, 9},
                             Block{212, 412, 4, 0, 0, 10}, Block{412, 612, 5, 0, 0, 10}}) {
    if (protocol_version >= block.first_number && protocol_version < block.end_number) {
      const int64_t index = (protocol_version - block.first_number) / 2;
      return fmt::format("{}.{}.{}{}", block.major, block.first_minor + (index / block.patches),
                         block.first_patch + (index % block.patches), protocol_version % 2 == 0 ? "-SNAPSHOT" : "");
    }
  }
  return fmt::format("protocol {}", protocol_version);
}

std::string remoting_client_version(std::string_view language, int64_t protocol_version) {
  const std::string release = release_name(protocol_version);
  return lower(language) == "java" || release.starts_with("protocol") ? release : "like " + release;
}

}  // namespace rmqconform
