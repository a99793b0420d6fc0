#include "base/release_name.hpp"

#include <gtest/gtest.h>

namespace rmqconform {
namespace {

TEST(ReleaseName, FollowsTheServersListAtTheEndsOfEachBlock) {
  for (const auto& [number, name] : std::initializer_list<std::pair<int, const char*>>{{17, "3.0.1"},
                                                                                       {45, "3.0.15"},
                                                                                       {47, "3.1.0"},
                                                                                       {85, "3.2.9"},
                                                                                       {87, "3.3.1"},
                                                                                       {105, "3.4.1"},
                                                                                       {211, "3.9.9"},
                                                                                       {213, "4.0.0"},
                                                                                       {407, "4.9.7"},
                                                                                       {413, "5.0.0"},
                                                                                       {476, "5.3.2-SNAPSHOT"},
                                                                                       {477, "5.3.2"},
                                                                                       {611, "5.9.9"},
                                                                                       {612, "protocol 612"},
                                                                                       {0, "protocol 0"},
                                                                                       {-1, "protocol -1"}}) {
    EXPECT_EQ(release_name(number), name);
  }
}

TEST(ReleaseName, OnlyJavaSendsItsOwnRelease) {
  EXPECT_EQ(remoting_client_version("JAVA", 515), "5.5.1");
  EXPECT_EQ(remoting_client_version("GO", 317), "like 4.5.2");
}

}  // namespace
}  // namespace rmqconform
