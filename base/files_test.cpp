#include "base/files.hpp"

#include <gmock/gmock.h>

#include "base/errors.hpp"

namespace rmqconform {
namespace {

TEST(Files, WritesThroughALinkAndLeavesNoDraft) {
  const auto folder = std::filesystem::path(testing::TempDir()) / ("files test " + std::to_string(getpid()));
  std::filesystem::create_directories(folder);
  write_file(folder / "real", "old");
  std::filesystem::create_symlink("real", folder / "link");
  require_writable(folder / "link");
  write_file(folder / "link", "new");
  EXPECT_EQ(read_file(folder / "real", 10), "new");
  EXPECT_EQ(std::filesystem::remove_all(folder), 3);
}

TEST(Files, NameTheFileAndTheCause) {
  EXPECT_THAT([] { require_writable("/absent/r.json"); },
              testing::ThrowsMessage<UserError>("/absent/r.json: cannot write: No such file or directory"));
  EXPECT_THAT([] { require_writable("."); }, testing::ThrowsMessage<UserError>(".: cannot write: Is a directory"));
  EXPECT_THAT([] { write_file("/dev/full", "x"); }, testing::ThrowsMessage<UserError>(testing::HasSubstr("No space")));
  EXPECT_THAT([] { read_file("/dev/zero", 1U << 20U); },
              testing::ThrowsMessage<UserError>("/dev/zero: larger than the limit of 1 MiB"));
}

}  // namespace
}  // namespace rmqconform
