#include <gmock/gmock.h>
#include <google/protobuf/descriptor.h>

#include <set>
#include <sstream>

#include "base/document.hpp"
#include "base/files.hpp"
#include "fakes/cluster/cluster.hpp"
#include "fakes/probe/remoting_client.hpp"
#include "fakes/wire/rocketmq.pb.h"
#include "harness/calibration/comparison.hpp"

namespace rmqconform::calibration {
namespace {

const std::filesystem::path folder = "harness/calibration";

std::set<std::string> calibrated_requests() {
  std::set<std::string> requests;
  for (const RequestScript& script : read_scripts(folder)) {
    for (const auto& [name, request] : script.cases) {
      requests.insert(text(request, "method", text(request, "to", "broker") + " " + compact(member(request, "code"))));
    }
  }
  return requests;
}

TEST(Calibration, HasEveryRemotingRequestThatTheFakeImplements) {
  constexpr int32_t not_supported = 3;
  const std::set<std::string> calibrated = calibrated_requests();
  const Cluster fake;
  size_t implemented = 0;
  for (const auto& [role, address] : {std::pair{"nameserver", fake.nameserver()}, {"broker", fake.brokers().front()}}) {
    probe::RemotingClient client(address);
    // RocketMQ's codes lie in these two ranges.
    for (int32_t code = 0; code < 200'500; code = code == 5100 ? 200'000 : code + 1) {
      if (client.call({.code = code}).code != not_supported) {
        ++implemented;
        EXPECT_TRUE(calibrated.contains(role + (" " + std::to_string(code)))) << role << " " << code;
      }
    }
  }
  EXPECT_GT(implemented, 60);
}

TEST(Calibration, HasEveryGrpcMethod) {
  const auto* service = v2::Status::descriptor()->file()->service(0);
  for (int index = 0; index < service->method_count(); ++index) {
    EXPECT_THAT(calibrated_requests(), testing::Contains(service->method(index)->name()));
  }
}

TEST(Calibration, KnowsOnlyDifferencesThatTheManualGives) {
  const std::string manual = read_file("docs/fidelity.md", size_t{1} << 20U);
  const Document known = Document::read(folder / "differences.json");
  for (const Json& entry : items(known.root(), "differences")) {
    const size_t start = manual.find("\n| " + text(entry, "fake") + " | ");
    ASSERT_NE(start, std::string::npos) << text(entry, "fake");
    EXPECT_THAT(manual.substr(start, manual.find('\n', start + 1) - start),
                testing::EndsWith(" | " + text(entry, "why") + " |"));
  }
}

// A second fake plays the real cluster.
class TwoFakes : public testing::Test {
 protected:
  Comparison compare(std::string_view name) {
    std::vector<RequestScript> scripts = read_scripts(folder);
    std::erase_if(scripts, [&](const RequestScript& script) { return script.name != name; });
    const auto addresses = [](const Cluster& of) {
      return Addresses{of.nameserver(), of.brokers().front(), of.proxy()};
    };
    return compare_replies(scripts, addresses(fake), addresses(other), Document::read(folder / "fields.json").root(),
                           "rmqconform00000000");
  }

  Cluster fake;
  Cluster other;
};

TEST_F(TwoFakes, Agree) {
  const Comparison comparison = compare("offsets");
  EXPECT_GT(comparison.fields, 200);
  EXPECT_THAT(comparison.differences, testing::IsEmpty());
}

TEST_F(TwoFakes, DifferInAValueAMissingFieldAndAShape) {
  other.command("fault", parse_json(R"({"on": "send", "times": 1, "do": {"edit_reply": {"remoting":
      {"fields.queueOffset": "7", "fields.TRACE_ON": null, "fields.msgId": "two,ids"}}}})"));
  const Comparison comparison = compare("offsets");
  std::ostringstream out;
  const Json known = parse_json(R"({"differences": [{"fake": "No id", "at": ["*:log_offset", "*:store_host"]},
                                                    {"fake": "Lacks it", "absent": "*"}]})");
  EXPECT_EQ(print_differences(out, comparison.differences, known), 3);
  EXPECT_THAT(out.str(), testing::HasSubstr("offsets/first:fields/queueOffset\n  fake \"0\"\n  real \"7\"\n"));
}

TEST(Calibration, ComparesOnlyVerdictsThatBothSidesGave) {
  const auto report = [](std::initializer_list<const char*> verdicts) {
    JsonArray scenarios;
    for (const char* verdict : verdicts) {
      scenarios.push_back(JsonObject{{"id", std::to_string(scenarios.size())}, {"verdict", verdict}});
    }
    return Json(JsonObject{{"scenarios", scenarios}});
  };
  const Comparison comparison = compare_verdicts(report({"pass", "pass", "pass", "error", "pass"}),
                                                 report({"pass", "unsupported", "fail", "error"}));
  EXPECT_THAT(comparison.not_compared, testing::ElementsAre(testing::Pair("", 1)));
  EXPECT_EQ(comparison.differences.size(), 3);
}

TEST(Calibration, ConfirmsAKnownFailureOnlyWhereTheSameCheckFails) {
  const auto compared_with = [](const std::string& scenario) {
    return compare_known_failures(parse_json(R"({"scenarios": [{"id": "s", "checks": [
        {"name": "listed", "verdict": "known_failure"}, {"name": "other", "verdict": "pass"}]}]})"),
                                  parse_json(R"({"scenarios": [)" + scenario + "]}"));
  };
  const Comparison confirmed =
      compared_with(R"({"id": "s", "verdict": "warn", "checks": [{"name": "listed", "verdict": "warn"}]})");
  EXPECT_EQ(confirmed.subjects, 1);
  EXPECT_THAT(confirmed.differences, testing::IsEmpty());
  EXPECT_THAT(compared_with(R"({"id": "s", "verdict": "unsupported", "reason": "no slave"})").not_compared,
              testing::ElementsAre(testing::Pair("no slave", 1)));
  for (const auto& [scenario, outcome] : {
           std::pair{R"({"id": "s", "verdict": "pass", "checks": [{"name": "listed", "verdict": "pass"}]})", "passes"},
           {R"({"id": "s", "verdict": "fail", "checks": [{"name": "other", "verdict": "fail"}]})", "is not reached"},
           {R"({"id": "s", "verdict": "error", "reason": "a gap"})", "is not judged: a gap"},
           {"", "is not reached"},
       }) {
    EXPECT_THAT(compared_with(scenario).differences, testing::ElementsAre(testing::Field(&Difference::real, outcome)));
  }
}

}  // namespace
}  // namespace rmqconform::calibration
