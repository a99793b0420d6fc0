#include <future>

#include "base/errors.hpp"
#include "harness/clients/build_fixture.hpp"
#include "harness/clients/named_client.hpp"

namespace rmqconform {
namespace {

using ClientBuilds = ToyClientTest;

TEST_F(ClientBuilds, AreCachedByContentAndNotByPath) {
  put("one/compile", "echo first");
  put("two/compile", "echo first");
  const DriverProgram first = build(at("one"));
  EXPECT_EQ(build(at("two")).content_hash, first.content_hash);
  EXPECT_EQ(builds_, 1);
  EXPECT_NE(build("1.0.0").content_hash, build("1.0.1").content_hash);
}

TEST_F(ClientBuilds, AnEditLeavesTheEarlierDriverAsItWas) {
  put("one/compile", "echo first");
  const DriverProgram first = build(at("one"));
  put("one/compile", "echo second");
  const DriverProgram second = build(at("one"));
  EXPECT_NE(second.content_hash, first.content_hash);
  EXPECT_EQ(output_of(first) + output_of(second), "first\nsecond\n");
}

TEST_F(ClientBuilds, OnlyAnIncrementalDriverKeepsItsWorkFolder) {
  const std::string count_builds = R"(printf x >>"$WORK_FOLDER/count"; cat "$WORK_FOLDER/count" #)";
  put("one/compile", count_builds + "1");
  build(at("one"));
  put("one/compile", count_builds + "2");
  EXPECT_EQ(output_of(build(at("one"))), "xx");
  put("drivers/toy/driver.json", "{}");
  build(at("one"));
  put("one/compile", count_builds + "3");
  EXPECT_EQ(output_of(build(at("one"))), "x");
}

TEST_F(ClientBuilds, AFailedOneShowsTheErrorWithTheUsersPathAndIsNotCached) {
  put("bad/compile", R"(echo "$0:3: no such type" >&2; exit 1)");
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT([&] { build(at("bad")); },
                testing::ThrowsMessage<UserError>(testing::HasSubstr(at("bad/compile:3: no such type"))));
  }
  EXPECT_EQ(builds_, 2);
}

TEST_F(ClientBuilds, AVersionThatCanChangeIsRefused) {
  for (const char* origin : {"latest", "1.x", "1.0", "1.0.0-SNAPSHOT", "1.0.0.jar", ""}) {
    EXPECT_THAT([&] { build(origin); },
                testing::ThrowsMessage<UserError>(testing::HasSubstr("nor an exact published version")));
  }
}

TEST_F(ClientBuilds, RunsAtOnceShareOneBuildAndNeverAWorkFolder) {
  put("drivers/toy/driver.json", R"({"incremental": true, "one_work_folder": true})");
  for (const std::string name : {"a", "b", "c"}) {
    put(name + "/compile", R"(sleep 0.1; cat "$CLIENT_PATH/name")");
    put(name + "/name", name);
  }
  std::vector<std::future<std::string>> runs;
  for (const char* name : {"a", "b", "c", "a", "b", "c"}) {
    runs.push_back(std::async(std::launch::async, [this, name] { return output_of(build(at(name))); }));
  }
  std::string outputs;
  for (auto& run : runs) {
    outputs += run.get();
  }
  EXPECT_EQ(outputs, "abcabc");
  EXPECT_EQ(builds_, 3);
}

TEST_F(ClientBuilds, ACacheInsideTheCheckoutIsNoSource) {
  put("one/compile", "echo first");
  for (const char* cache : {"one/cache", "one"}) {
    set_variable("RMQCONFORM_CACHE", at(cache));
    const std::string first = build(at("one")).content_hash;
    EXPECT_EQ(build(at("one")).content_hash, first);
  }
  EXPECT_EQ(builds_, 2);
}

TEST_F(ClientBuilds, AnotherToolOrVariableOrOutsideFileBuildsAgain) {
  put("drivers/toy/driver.json", R"({"tools": {"toyc": "toyc"}, "variables": ["TOY_FLAGS"]})");
  set_variable("PATH", at("bin").string() + ":/usr/bin:/bin");
  put("one/compile", "echo " + at("installed").string() + " | tee outside-inputs | xargs cat; toyc; echo $TOY_FLAGS");
  put("installed", "a ");
  put_program("bin/toyc", "printf 'old '");
  EXPECT_EQ(output_of(build(at("one"))), "a old \n");
  put_program("bin/toyc", "printf 'newer '");
  EXPECT_EQ(output_of(build(at("one"))), "a newer \n");
  set_variable("TOY_FLAGS", "-x");
  const DriverProgram before = build(at("one"));
  EXPECT_EQ(output_of(before), "a newer -x\n");
  put("installed", "b ");
  const DriverProgram after = build(at("one"));
  EXPECT_EQ(output_of(after), "b newer -x\n");
  EXPECT_NE(after.content_hash, before.content_hash);
  build(at("one"));
  EXPECT_EQ(builds_, 4);
}

TEST_F(ClientBuilds, AWatchSeesEachChangeOfContentOnce) {
  put("one/compile", "echo first");
  ClientWatch watch("toy@" + at("one").string(), at("drivers"));
  const auto expect_change = [&](const char* what) {
    EXPECT_TRUE(watch.changed()) << what;
    EXPECT_FALSE(watch.changed()) << what;
  };
  put("one/compile", "echo first");
  put("one/report.json", R"({"schema": 1, "verdict": "pass"})");
  EXPECT_FALSE(watch.changed());
  put("one/compile", "echo second");
  expect_change("an edit");
  put("drivers/toy/build", "exit 1");
  expect_change("an edit of the driver");
  std::filesystem::rename(at("one"), at("moved"));
  expect_change("no checkout");
  std::filesystem::rename(at("moved"), at("one"));
  expect_change("the checkout again");
}

TEST_F(ClientBuilds, TheNamedFilesAreListedWithoutOurOwn) {
  put("client.tgz");
  put("one/compile");
  put("one/report.json", R"({"schema": 1, "verdict": "pass"})");
  EXPECT_THAT(client_files("node@" + at("client.tgz").string(), {}), testing::ElementsAre(at("client.tgz")));
  EXPECT_THAT(client_files("toy@" + at("one").string(), at("drivers")),
              testing::ElementsAre(at("drivers/toy/build"), at("drivers/toy/driver.json"), at("one/compile")));
  EXPECT_THAT(client_files("node", {}), testing::IsEmpty());
}

}  // namespace
}  // namespace rmqconform
