#include "harness/runner/upstream_names.hpp"

#include <gmock/gmock.h>

#include <regex>

namespace rmqconform {
namespace {

class UpstreamNamesTest : public testing::Test {
 protected:
  Scenario adapted(std::string_view source) { return names->adapt(Scenario("test", parse_json(source))); }

  // With "@" for the prefix.
  static std::string shown(const Json& value) {
    return std::regex_replace(compact(value), std::regex("rmqconform[0-9a-f]{8}n[0-9]+-"), "@");
  }

  Cluster real{{.description = parse_json(R"({"brokers": {"real-1": {}}, "topics": {"Orders": {}}})")}};
  Upstream upstream{*Address::parse(real.nameserver())};
  std::optional<UpstreamNames> names{upstream};
};

TEST_F(UpstreamNamesTest, RenamesEveryTopicAndGroupThatIsActedOn) {
  const Scenario scenario = adapted(R"({
    "cluster": {"topics": {"Chat": {"type": "lite"}, "tenant%Chat-2": {}}, "groups": {"Agents": {"lite_parent": "Chat"}}},
    "steps": [{"start": "producer"}, {"send": {"topic": "%DLQ%Undeclared", "body": "Chat", "tag": "Agents"}},
              {"server": {"delete_topic": {"name": "Orders"}, "stop": {"node": "broker-a"}}}],
    "checks": [{"wire": "route", "where": {"topic": ["TBW102", "%RETRY%Agents_Chat", {"like": "*Chat*"}]}, "count": 1}]})");
  EXPECT_EQ(shown(member(scenario.source, "cluster")),
            R"({"topics":{"@Chat":{"type":"lite"},"tenant%@Chat-2":{}},"groups":{"@Agents":{"lite_parent":"@Chat"}},)"
            R"("brokers":{"real-1":{}}})");
  EXPECT_EQ(shown(member(scenario.steps[0].source, "group")), R"("@Producers")");
  EXPECT_EQ(shown(scenario.steps[1].argument()), R"({"topic":"%DLQ%@Undeclared","body":"Chat","tag":"Agents"})");
  EXPECT_EQ(shown(scenario.steps[2].argument()), R"({"delete_topic":[{"name":"@Orders"}],"stop":[{"node":"real-1"}]})");
  EXPECT_EQ(shown(scenario.source.at_pointer("/checks/0/where/topic")),
            R"(["TBW102","%RETRY%@Agents_@Chat",{"like":"*@Chat*"}])");
}

TEST_F(UpstreamNamesTest, GivesEachTrialNamesOfItsOwnAndDeletesThem) {
  const std::string source = R"({"cluster": {"topics": {"Orders": {}}}, "steps": [{"start": "push"}]})";
  const Scenario scenario = adapted(source);
  EXPECT_NE(scenario.steps[0].topic, adapted(source).steps[0].topic);
  const Cluster front({.description = member(scenario.source, "cluster"), .upstream = upstream});
  const auto list = [&](const std::string& topic) { return real.command("messages", JsonObject{{"topic", topic}}); };
  EXPECT_NO_THROW(list(scenario.steps[0].topic));
  names.reset();
  EXPECT_THROW(list(scenario.steps[0].topic), ValueError);
  EXPECT_NO_THROW(list("Orders"));
}

TEST_F(UpstreamNamesTest, LeavesAShortAdvanceToBeWaitedOut) {
  EXPECT_NO_THROW(adapted(R"({"steps": [{"server": {"advance": {"ms": 90000}}}]})"));
}

TEST_F(UpstreamNamesTest, SaysWhatARealClusterCannotDo) {
  for (const auto& [source, reason] : {
           std::pair{R"({"cluster": {"brokers": {"a": {}, "b": {}}}})", "needs 2 brokers, and the real cluster has 1"},
           {R"({"steps": [{"server": {"advance": {"ms": 90001}}}]})", "move its clock"},
           {R"({"steps": [{"server": {"forget": {"node": "broker-a"}}}]})", "forget a broker's clients"},
           {R"({"steps": [{"start": "simple"}, {"receive": {"invisible_ms": 1000}}]})", "less than 10 s"},
           {R"({"faults": [{"on": "send", "do": {"edit_request": {"remoting": {"fields.b": "Theirs"}}}}]})",
            "not safe"},
       }) {
    const auto adapt = [&, given = source] { adapted(given); };
    EXPECT_THAT(adapt, testing::ThrowsMessage<NeedsFake>(testing::HasSubstr(reason)));
  }
}

}  // namespace
}  // namespace rmqconform
