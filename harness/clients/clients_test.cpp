#include <gmock/gmock.h>

#include <random>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "harness/clients/driver_build.hpp"
#include "harness/clients/line_link.hpp"
#include "harness/clients/source_tree.hpp"
#include "harness/process/scratch.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

class ClientBuilds : public testing::Test {
 protected:
  void SetUp() override {
    setenv("RMQCONFORM_CACHE", (root() / "a cache").c_str(), 1);
    put("drivers/toy/driver.json", R"({"version": "1.0.0"})");
    put("drivers/toy/build", R"(set -e; echo "$CLIENT_VERSION" >package; echo package >artifact
        [ -z "$CLIENT_PATH" ] || sh "$CLIENT_PATH/compile" >run)");
  }

  const fs::path& root() const { return scratch_.path(); }
  void put(const fs::path& path, std::string_view content) {
    fs::create_directories((root() / path).parent_path());
    write_file(root() / path, content);
  }
  DriverProgram build(const std::string& origin) {
    return build_driver("toy@" + origin, root() / "drivers", [&](const std::string&) { ++builds_; });
  }

  ScratchFolder scratch_;
  int builds_ = 0;
};

TEST_F(ClientBuilds, AreCachedByContentAndNotByPath) {
  put("one/compile", "echo first");
  put("two/compile", "echo first");
  put("two/node_modules/left-over", "x");
  const DriverProgram first = build(root() / "one");
  EXPECT_EQ(build(root() / "two").content_hash, first.content_hash);
  EXPECT_EQ(builds_, 1);

  put("one/compile", "echo second");
  const DriverProgram second = build(root() / "one");
  EXPECT_NE(second.content_hash, first.content_hash);
  EXPECT_EQ(read_file(second.command[0], 100), "second\n");
  EXPECT_NE(build("1.0.0").content_hash, build("1.0.1").content_hash);
}

TEST_F(ClientBuilds, AFailedOneShowsTheCompilersWordsAndIsNotCached) {
  put("bad/compile", "echo 'line 3: no such type' >&2; exit 1");
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT([&] { build(root() / "bad"); },
                testing::ThrowsMessage<UserError>(testing::HasSubstr("line 3: no such type")));
  }
  EXPECT_EQ(builds_, 2);
}

TEST_F(ClientBuilds, AVersionThatCanChangeIsRefused) {
  for (const char* origin : {"latest", "1.x", "1.0", "1.0.0-SNAPSHOT", "1.0.0.jar", ""}) {
    EXPECT_THAT([&] { build(origin); },
                testing::ThrowsMessage<UserError>(testing::HasSubstr("nor an exact published version")));
  }
}

TEST_F(ClientBuilds, AModuleBringsItsWorkspace) {
  put("repository/.git/HEAD", "");
  put("repository/pom.xml", "");
  put("repository/client/pom.xml", "");
  put("repository/client/target/old.class", "");
  put("pom.xml", "");
  fs::create_directory_symlink("..", root() / "repository/client/loop");
  EXPECT_EQ(workspace_of(root() / "repository/client"), root() / "repository");
  EXPECT_THAT(sources_in(root() / "repository"),
              testing::ElementsAre(root() / "repository/client/pom.xml", root() / "repository/pom.xml"));
}

TEST(LineBuffer, GivesTheSameLinesHoweverTheyAreSplit) {
  const std::string stream = "one\n\nthree is longer\nfour\nunfinished";
  std::mt19937 random(3);
  for (int round = 0; round < 100; ++round) {
    LineBuffer buffer;
    std::vector<std::string> lines;
    for (size_t at = 0, size = 0; at < stream.size(); at += size) {
      size = random() % 9 + 1;
      buffer.add(std::string_view(stream).substr(at, size));
      while (const auto line = buffer.next()) {
        lines.push_back(*line);
      }
    }
    EXPECT_THAT(lines, testing::ElementsAre("one", "", "three is longer", "four"));
  }
}

}  // namespace
}  // namespace rmqconform
