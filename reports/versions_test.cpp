#include "reports/versions.hpp"

#include "reports/samples_test.hpp"

namespace rmqconform::samples {
namespace {

using testing::HasSubstr;

TEST(Versions, AreOrderedByNumberThenSuffix) {
  const std::vector<std::string> oldest_first = {
      "v2.1.2", "v2.1.3-0.20251226070945-2173d070fd1b", "4.9.2", "4.10", "5.3.0-rc2", "5.3.0-rc10", "5.3.0", "devel"};
  for (size_t i = 1; i < oldest_first.size(); ++i) {
    EXPECT_LT(compare_versions(oldest_first[i - 1], oldest_first[i]), 0) << oldest_first[i];
    EXPECT_GT(compare_versions(oldest_first[i], oldest_first[i - 1]), 0) << oldest_first[i];
  }
  EXPECT_EQ(compare_versions("v5.3", "5.3.0+build7"), 0);
  EXPECT_GT(compare_versions("0.0.0", "5.3.0"), 0) << "a checkout with no version of its own";
  EXPECT_GT(compare_versions("3f2a9c1", "5.3.0"), 0) << "a commit";
}

std::string members_of(std::string_view range) {
  std::string found;
  for (const char* version : {"4.8.0", "4.9.2", "4.9.7", "5.1.4", "5.3.0", "devel"}) {
    found += VersionRange(range).contains(version) ? std::string(found.empty() ? "" : " ") + version : "";
  }
  return found;
}

TEST(VersionRange, HoldsWhatItSays) {
  EXPECT_EQ(members_of("<5.3.0"), "4.8.0 4.9.2 4.9.7 5.1.4");
  EXPECT_EQ(members_of(" >= 4.9, < 5 "), "4.9.2 4.9.7");
  EXPECT_EQ(members_of("4.9.x || =5.3.0"), "4.9.2 4.9.7 5.3.0");
  EXPECT_EQ(members_of("4.8.0 - 4.9.2"), "4.8.0 4.9.2");
  EXPECT_EQ(members_of("<=4.x !=4.9.2"), "4.8.0 4.9.7");
  EXPECT_EQ(members_of(">5.1.4"), "5.3.0 devel");
}

TEST(VersionRange, RefusesWhatWouldSilentlyHoldNothing) {
  for (const auto& [range, cause] :
       std::initializer_list<std::pair<std::string_view, const char*>>{{"", "a version is missing"},
                                                                       {"4.9.2 ||", "a version is missing"},
                                                                       {"^5.0.0", "expected a version at \"^5.0.0\""},
                                                                       {"=<5.0", "unknown comparison"},
                                                                       {"4.8.0, 4.9.2", "put \"||\" between"},
                                                                       {"4.8.0-4.9.2", "put spaces around"},
                                                                       {"latest", "expected a version"},
                                                                       {"＜5.3.0", "expected a version"}}) {
    EXPECT_THAT(refusal([given = range] { return VersionRange(given); }), HasSubstr(cause));
  }
}

TEST(VersionRange, CanLeaveOutOneVersion) {
  EXPECT_EQ(VersionRange("<5.0 || 5.1.4").without("4.9.2")->to_string(), "<5.0 !=4.9.2 || 5.1.4");
  EXPECT_EQ(VersionRange("<5.0 || 5.1.4").without("5.1.4")->to_string(), "<5.0");
  EXPECT_FALSE(VersionRange("5.1.4").without("5.1.4"));
}

}  // namespace
}  // namespace rmqconform::samples
