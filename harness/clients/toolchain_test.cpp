#include "base/errors.hpp"
#include "harness/clients/build_fixture.hpp"

namespace rmqconform {
namespace {

// A version manager like asdf. Its shim reads the version from the current folder, or else from HOME.
class VersionManager : public ToyClientTest {
 protected:
  void SetUp() override {
    ToyClientTest::SetUp();
    set_variable("HOME", at("home"));
    set_variable("ASDF_DATA_DIR", "");
    set_variable("PATH", at("home/.asdf/shims").string() + ":/usr/bin:/bin");
    put_program("home/.asdf/shims/node",
                R"(version=$(cat .toy-version 2>/dev/null || cat "$HOME/.toy-version") || exit 9
        exec "$HOME/.asdf/$version/bin/node" "$@")");
    for (const std::string version : {"20", "22"}) {
      put_program("home/.asdf/" + version + "/bin/node", R"([ "$1" = -p ] && echo "$0" || echo )" + version);
    }
    put("home/.toy-version", "20");
    put("drivers/toy/driver.json", R"({"tools": {"node": "Node.js"}})");
    put("drivers/toy/build",
        R"sh(printf '#!/bin/sh\necho built with %s, run with $(node)' "$(node)" >run; chmod +x run)sh");
    put("one/source");
  }
};

TEST_F(VersionManager, TheCheckoutChoosesTheVersionThatBuildsAndRuns) {
  EXPECT_EQ(output_of(build(at("one"))), "built with 20, run with 20\n");
  put("home/.toy-version", "22");
  EXPECT_EQ(output_of(build(at("one"))), "built with 22, run with 22\n");
  put("one/.toy-version", "20");
  EXPECT_EQ(output_of(build(at("one"))), "built with 20, run with 20\n");
}

TEST_F(VersionManager, ACommandOfTheUsersOwnFindsItsTools) {
  put_program("home/.asdf/shims/ruby", R"(ls "${ASDF_DATA_DIR:-$HOME/.asdf}/22")");
  EXPECT_EQ(output_of(shell_driver("node; ruby")), "20\nbin\n");
}

TEST_F(VersionManager, ABrokenShimStopsOnlyWhatNeedsIt) {
  std::filesystem::remove(at("home/.toy-version"));
  EXPECT_THAT([&] { build(at("one")); }, testing::ThrowsMessage<UserError>(testing::AllOf(
                                             testing::HasSubstr("shims/node"), testing::HasSubstr(".toy-version"))));
  EXPECT_EQ(output_of(shell_driver("echo fine")), "fine\n");
}

TEST_F(VersionManager, TheSystemsFolderDoesNotHideTheUsersPrograms) {
  put_program("own/other", "echo own");
  put_program("home/.asdf/20/bin/other", "echo system");
  set_variable("PATH", at("home/.asdf/shims").string() + ":" + at("own").string() + ":" +
                           at("home/.asdf/20/bin").string() + ":/usr/bin:/bin");
  EXPECT_EQ(output_of(shell_driver("node; other")), "20\nown\n");
}

}  // namespace
}  // namespace rmqconform
