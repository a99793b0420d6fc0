#include "route_client.hpp"

#include <cstdlib>
#include <future>
#include <rmqconform/fakes.hpp>
#include <rmqconform/gtest.hpp>

using namespace rmqconform;

TEST(RouteClient, FindsOnlyATopicThatExists) {
  const FakeCluster cluster(R"({"topics": {"Orders": {}}})");

  EXPECT_TRUE(find_route(cluster.nameserver(), "Orders"));
  EXPECT_FALSE(find_route(cluster.nameserver(), "Payments"));
}

class RouteFaults : public ClusterTest {
 protected:
  RouteFaults() : ClusterTest(R"({"topics": {"Orders": {}}})") {}
};

TEST_F(RouteFaults, AsksAgainWhileTheRouteHasNotPropagated) {
  const std::string late = cluster.fault(R"({"on": "route", "times": 2, "do": {"status": "TOPIC_NOT_FOUND"}})");

  EXPECT_TRUE(find_route(cluster.nameserver(), "Orders"));

  EXPECT_THAT(cluster.journal(), FaultFired(late));
  EXPECT_THAT(cluster.journal(), HasCalls(3, nlohmann::json{{"op", "route"}, {"topic", "Orders"}}));
  EXPECT_EQ(cluster.journal().back()["status"], "OK");
}

TEST_F(RouteFaults, SurvivesANameServerRestart) {
  cluster.fault(R"({"on": "route", "times": 1, "do": {"drop": true}})");
  auto found = std::async(std::launch::async, find_route, cluster.nameserver(), "Orders");
  EXPECT_TRUE(Eventually(cluster, HasCall(R"({"op": "route", "outcome": "dropped"})")));

  cluster.command("restart", R"({"node": "nameserver"})");

  EXPECT_TRUE(found.get());
  EXPECT_TRUE(Eventually(cluster, HasInOrder({R"({"outcome": "dropped"})", R"({"status": "OK"})"})));
}

static std::string setting(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  // These judge a whole client through its driver. For a client of your own, set `driver` in place of `client`.
  RegisterScenarios({.client = setting("CLIENT", "node"),
                     .scenarios = {"lite/ack/carries-topic*"},
                     .known_failures = setting("KNOWN_FAILURES", ""),
                     .require = {"lite_push"}});
  return RUN_ALL_TESTS();
}
