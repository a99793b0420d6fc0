#include "harness/scenario/scenario.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "base/text.hpp"
#include "fakes/cluster/cluster.hpp"
#include "harness/checks/evidence_fixture.hpp"
#include "harness/checks/invariants.hpp"
#include "harness/scenario/catalogue.hpp"
#include "reports/known_failures.hpp"

namespace rmqconform {
namespace {

using testing::ElementsAre;
using testing::Field;

constexpr std::string_view plain_scenario = R"({
  'cluster': {'topics': {'T': {'queues': 2}}},
  'faults': [{'on': 'send', 'do': {'status': 'flush_disk_timeout'}}],
  'steps': [{'start': 'producer'},
            {'send': {'body': 'one'}, 'mode': 'async', 'as': 'first'}],
  'checks': [{'name': 'seen', 'result': 'first', 'not': {'status': 'SEND_OK'}}],
  'mutants': [{'on': 'send', 'do': {'status': 'OK'}, 'trips': 'seen'}]
})";

std::vector<Scenario> read_edited(const std::string& from, const std::string& to) {
  const std::string source = boost::replace_first_copy(std::string(plain_scenario), from, to);
  return read_scenarios(Document("s.json", boost::replace_all_copy(source, "'", "\"")), "s");
}

TEST(Scenario, ItsStepsImplyCapabilities) {
  EXPECT_THAT(read_edited("one", "two"), ElementsAre(Field(&Scenario::needs, ElementsAre("producer", "send_async"))));
}

TEST(Scenario, AMutantMayChooseByTheTrueStatus) {
  const auto read = read_edited("'do': {'status': 'OK'}", "'where': {'status': 'SYSTEM_BUSY'}, 'do': {'status': 'OK'}");
  EXPECT_EQ(text(member(read.at(0).mutants.at(0).rule, "where"), "status"), "SYSTEM_BUSY");
}

TEST(Scenario, EachMistakeNamesItsLineAndCause) {
  const std::vector<std::array<std::string, 3>> mistakes = {
      {"'queues'", "'queus'", "s.json:2: unknown key \"queus\"; did you mean \"queues\"?"},
      {"2}", "'2'}", "s.json:2: \"cluster.topics.T.queues\" must be of type integer"},
      {"flush_disk_timeout", "flush_timeout", "s.json:3: unknown status"},
      {"'on': 'send'", "'on': 'sent'", "s.json:3: unknown operation \"sent\""},
      {"'producer'", "'simple'", "s.json:5: \"send\" needs an earlier step that starts a producer"},
      {"'async'", "'later'", "s.json:5: \"steps.1.mode\" must be one of: async, batch"},
      {"'mode'", "'close': {}, 'mode'", "s.json:5: a step does exactly one thing"},
      {"'as'", "'if_ok': 'nobody', 'as'", "s.json:5: unknown earlier step \"nobody\""},
      {"'result': 'first'", "'result': 'frist'", "s.json:6: unknown step \"frist\"; did you mean \"first\"?"},
      {"{'status': 'SEND_OK'}", "{'staus': 'SEND_OK'}", "s.json:6: unknown field \"staus\""},
      {"'not'", "'count': {'min': 3, 'max': 1}, 'not'", "s.json:6: \"min\" is 3, which is more than"},
      {"'not'", "'distinct': {'queue': {'min': 3, 'max': 1}}, 'not'", "s.json:6: \"min\" is 3"},
      {"'not'", "'where'", "s.json:6: this check asserts nothing"},
      {"'not'", "'count': {'min': 0}, 'where'", "s.json:6: this check asserts nothing"},
      {"'not'", "'count': 0, 'not'", "s.json:6: a count of 0 leaves no record"},
      {"'not'", "'after': 'first', 'before': 'producer', 'not'", "s.json:6: nothing is after"},
      {"'not'", "'each': 'entries', 'not'", "s.json:6: unknown field \"entries\""},
      {"'not'", "'level': 'should', 'harm': 'loss', 'not'", "s.json:6: only the harm \"minor\""},
      {"{'status': 'SEND_OK'}", "{'topic': 't'}", "s.json:6: nothing in this scenario has this name: unknown topic"},
      {"{'status': 'SEND_OK'}", "{'topic': {'like': 'X*'}}", "s.json:6: nothing in this scenario has this name"},
      {"{'status': 'SEND_OK'}", "{'broker': 'broker-b'}", "s.json:6: nothing in this scenario has this name"},
      {"{'status': 'SEND_OK'}", "{'sent.body': 'onee'}", "s.json:6: nothing in this scenario has this name"},
      {"{'status': 'SEND_OK'}", "{'client': 'prodcuer'}", "s.json:6: unknown client"},
      {"{'status': 'SEND_OK'}", "{'attempt': 2}", "s.json:6: the result of send never has the field"},
      {"'result': 'first', 'not': {'status': 'SEND_OK'}", "'wire': 'send', 'not': {'node': 'proxy-2'}",
       "s.json:6: nothing in"},
      {"'result': 'first', 'not': {'status': 'SEND_OK'}", "'wire': 'send', 'not': {'faults': 'fault-2'}",
       "s.json:6: nothing in"},
      {"'result': 'first', 'not': {'status': 'SEND_OK'}", "'wire': 'ack', 'count': 0",
       "s.json:6: this check can never fail"},
      {"'result': 'first', 'not': {'status': 'SEND_OK'}", "'wire': 'send', 'where': {'op': 'route'}, 'count': 0",
       "s.json:6: only send"},
      {"'as': 'first'}", "'as': 'first'}, {'exit': 'main'}", "s.json:5: close the client \"producer\" first"},
      {"'as': 'first'}", "'as': 'first'}, {'loop': [{'sned': {}}]}", "s.json:5: unknown key \"sned\""},
      {"'name': 'seen'", "'name': 'no-loss'", "s.json:6: the name \"no-loss\" is taken"},
      {"'trips': 'seen'", "'trips': 'sean'", "s.json:7: unknown check \"sean\""},
      {"'cluster'", "'schema': 2, 'cluster'", "s.json:2: this scenario was written for a later rmqconform"},
      {"'body': 'one'}", "'body': '${x}'}}], 'variants': {'v': {'y': 1}}, 'waive': [{'a': 1",
       "s.json:5: unknown parameter \"x\""},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { read_edited(mistake[0], mistake[1]); },
                testing::ThrowsMessage<UserError>(testing::StartsWith(mistake[2])));
  }
}

TEST(Scenario, NamesThatFollowFromItsOwnAreKnown) {
  for (const char* where :
       {"{'topic': ['T', 'TBW102', '%RETRY%Producers']}", "{'topic': {'like': '%DLQ%*'}}", "{'node': 'broker-a'}",
        "{'body': {'like': 'o*'}}", "{'tag': 'undefined'}", "{'faults': 'fault-1'}"}) {
    EXPECT_NO_THROW(
        read_edited("'result': 'first', 'not': {'status': 'SEND_OK'}", std::string("'wire': 'send', 'not': ") + where))
        << where;
  }
}

TEST(Scenario, AMeasuredLoopNeedsEnoughRoundsOrClientsToShowALeak) {
  const auto read = [](int rounds, int clients) {
    JsonArray round;
    for (int count = 0; count < clients; ++count) {
      round.insert(round.end(), {JsonObject{{"start", "producer"}}, JsonObject{{"close", JsonObject()}}});
    }
    return Scenario("s", JsonObject{{"steps", JsonArray{{{"loop", round}, {"repeat", rounds}, {"measure", true}}}}});
  };
  EXPECT_NO_THROW(read(9, 1));
  EXPECT_NO_THROW(read(3, 3));
  EXPECT_THROW(read(8, 2), ValueError);
  EXPECT_THROW(read(2, 3), ValueError);
}

TEST(Scenario, AStoredCheckKeepsANameThatANewerInvariantHas) {
  EXPECT_NO_THROW(read_edited("'checks': [", "'checks': [{'name': 'in-order', 'wire': 'send', 'count': 1}, "));
}

TEST(Scenario, VariantsAreEveryCombinationWithTypedParameters) {
  const auto scenarios =
      read_edited("'cluster': {'topics': {'T': {'queues': 2}}}",
                  "'variants': [{'a': {'n': 1}, 'b': {'n': null}}, {'x': {'t': 'X'}, 'y': {'t': 'Y'}}], "
                  "'cluster': {'topics': {'T${t}': {'queues': '${n}'}}}");
  ASSERT_THAT(scenarios, ElementsAre(Field(&Scenario::id, "s/a-x"), Field(&Scenario::id, "s/a-y"),
                                     Field(&Scenario::id, "s/b-x"), Field(&Scenario::id, "s/b-y")));
  EXPECT_EQ(member(scenarios[1].source, "cluster"), quoted_json("{'topics': {'TY': {'queues': 1}}}"));
  EXPECT_EQ(member(scenarios[2].source, "cluster"), quoted_json("{'topics': {'TX': {}}}"));
}

TEST(Catalogue, EveryScenarioHasATitleAReasonAndAClusterThatStarts) {
  for (const Scenario& scenario : select_scenarios({}, true).scenarios) {
    SCOPED_TRACE(scenario.id);
    EXPECT_TRUE(has(scenario.source, "title"));
    EXPECT_TRUE(scenario.severity.harm);
    EXPECT_TRUE(!scenario.sources.empty() || has(scenario.source, "about"));
    for (const std::string& source : scenario.sources) {
      EXPECT_TRUE(source.starts_with("https://") || std::filesystem::exists(source)) << source;
    }
    EXPECT_NO_THROW(Cluster(ClusterOptions{.description = member(scenario.source, "cluster")}));
  }
}

TEST(Catalogue, ASlowScenarioRunsOnlyWhenAskedFor) {
  const std::string slow = "route/not-yet-propagated/no-message-type-then-right";
  EXPECT_THAT(select_scenarios({"route/not-yet*"}, false).left_in_slow_tier, testing::Contains(slow));
  EXPECT_THAT(select_scenarios({"route/not-yet*"}, true).left_in_slow_tier, testing::IsEmpty());
  EXPECT_THAT(select_scenarios({slow}, false).scenarios, ElementsAre(Field(&Scenario::id, slow)));
}

// An entry with `saw` may name its check by a glob.
bool has_check_for(const Scenario& scenario, const Json& entry) {
  const std::string name = text(entry, "check");
  const auto is_its_step = [&](const Step* step) {
    const std::string check = std::string(step_check_prefix) + step->name;
    return has(entry, "saw") ? glob_matches(name, check) : check == name;
  };
  return find_invariant(name) != nullptr || name.starts_with("no-skipped") ||
         std::ranges::count(scenario.checks, name, &Check::name) > 0 ||
         std::ranges::any_of(flattened(scenario.steps), is_its_step);
}

TEST(Catalogue, EveryKnownFailureNamesACheckThatExistsAndACause) {
  const std::vector<Scenario> scenarios = select_scenarios({}, true).scenarios;
  for (const EmbeddedFile& file : embedded_catalogue()) {
    if (!file.path.starts_with("known-failures/")) {
      continue;
    }
    const Document list{std::string(file.path), std::string(file.content)};
    KnownFailures(list).require_client(std::filesystem::path(file.path).stem().string());
    for (const Json& entry : items(list.root(), "failures")) {
      const auto has_it = [&](const Scenario& scenario) {
        return glob_matches(text(entry, "scenario"), scenario.id) && has_check_for(scenario, entry);
      };
      EXPECT_TRUE(std::ranges::any_of(scenarios, has_it)) << file.path << ": " << compact(entry);
      EXPECT_FALSE(text(entry, "cause").starts_with("Not yet examined")) << file.path << ": " << compact(entry);
    }
  }
}

}  // namespace
}  // namespace rmqconform
