#include "reports/report.hpp"

#include "base/document.hpp"
#include "base/schema.hpp"
#include "reports/samples_test.hpp"

namespace rmqconform::samples {
namespace {

using enum Verdict;
using testing::HasSubstr;

TEST(Report, ExitStatusPutsFailuresBeforeErrors) {
  EXPECT_EQ(exit_status(run_of({scenario("a", pass), scenario("b", unsupported)})), 0);
  EXPECT_EQ(exit_status(run_of({scenario("a", warn)})), 0);
  EXPECT_EQ(exit_status(run_of({scenario("a", known_failure)})), 0);
  EXPECT_EQ(exit_status(run_of({scenario("a", error), scenario("b", fail)})), 1);
  EXPECT_EQ(exit_status(run_of({scenario("a", error), scenario("b", pass)})), 2);
}

TEST(Report, NothingJudgedIsNoPass) {
  EXPECT_EQ(overall_verdict(run_of({})), error);
  EXPECT_EQ(overall_verdict(run_of({scenario("a", unsupported)})), error);
}

TEST(Report, TheRunItselfCanFailOrErr) {
  Report report = run_of({scenario("a", pass)});
  report.errors = {"interrupted"};
  EXPECT_EQ(overall_verdict(report), error);
  report.failures = {"stale"};
  EXPECT_EQ(overall_verdict(report), fail);
}

TEST(Report, AWarningOfTheRunExitsOneOnlyIfStrict) {
  Report report = run_of({scenario("a", pass)});
  report.warnings = {"unread traffic"};
  EXPECT_EQ(overall_verdict(report), warn);
  EXPECT_EQ(exit_status(report), 0);
  report.strict = true;
  EXPECT_EQ(exit_status(report), 1);
}

TEST(Report, AWarnResultIsAWarningOfTheRunForTrafficOrIfStrict) {
  Report report = run_of({scenario("a", warn)});
  EXPECT_EQ(overall_verdict(report), pass);
  report.command = "exec";
  EXPECT_EQ(overall_verdict(report), warn);
  report.command = "run";
  report.strict = true;
  EXPECT_EQ(exit_status(report), 1);
}

TEST(ReportJson, EveryOptionalKeyIsReadBack) {
  ScenarioResult result = scenario("a", fail);
  result.harm = Harm::false_success;
  result.checks[0].harm = Harm::loss;
  result.messages = {.attempted = 3, .never_stored = 1, .examples = {{"never_stored", "refused", "ID", "T", "G"}}};
  result.repeats = {{pass, 2}, {fail, 1}};
  result.coverage = {{"send", "", 2}};
  result.faults = {{"busy", "answer SYSTEM_BUSY to send", 1}};
  result.trace = {{.oneway = true, .left_out_before = 4}};
  Report report = run_of({result, result});
  report.strict = true;
  report.server = "4.9";
  report.with = {.name = "go", .version = "2"};
  report.warnings = {"unread"};
  const Json written = to_json(report);
  EXPECT_EQ(to_json(report_from_json(written)), written);
  EXPECT_EQ(written.at_pointer("/messages/attempted"), 6);
  EXPECT_EQ(written.at_pointer("/scenarios/0/harm"), "false-success");
  EXPECT_EQ(compact(written.at_pointer("/scenarios/0/repeats")), R"({"pass":2,"fail":1})");
}

TEST(ReportJson, TheStoredReportOpensWhole) {
  const Report report = read_report(stored_report);
  EXPECT_EQ(pretty(to_json(report)), pretty(Document::read(stored_report).root()));
  EXPECT_EQ(report.seed, 18446744073709551557U);
  EXPECT_EQ(report.scenarios.at(1).trace.at(4).fault, "slow-disk");
  EXPECT_EQ(report.scenarios.at(4).verdict, known_failure);
}

TEST(ReportJson, TheReportsOfTheFirstReleaseOpenWhole) {
  for (const char* name : {"run.json", "merged.json", "exec.json", "capture.json"}) {
    const Document stored = Document::read(std::string("reports/fixtures/0.1.0/") + name);
    EXPECT_EQ(pretty(to_json(stored.interpret(report_from_json))) + "\n", stored.source());
  }
}

TEST(ReportJson, FixedNamesAreThereEvenWhenEmpty) {
  const Json written = to_json({.scenarios = {{.checks = {{}}}}});
  EXPECT_NO_THROW(check_schema(written, "report.schema.json"));
  EXPECT_EQ(compact(member(written, "summary")),
            R"({"pass":0,"fail":0,"warn":0,"unsupported":0,"known_failure":0,"error":1})");
}

std::string refusal_of_edit(std::string_view pointer, const Json& value) {
  Json edited = Document::read(stored_report).root();
  const size_t slash = pointer.rfind('/');
  edited.at_pointer(pointer.substr(0, slash)).as_object()[pointer.substr(slash + 1)] = value;
  return refusal([&] { Document("r.json", pretty(edited)).interpret(report_from_json); });
}

TEST(ReportJson, ALaterSchemaIsRefusedBeforeItsNewKeys) {
  EXPECT_EQ(refusal([] { report_from_json(parse_json(R"({"novelty": 1, "schema": 2})")); }),
            "this report has schema 2, but this rmqconform reads schema 1; use a later rmqconform");
  EXPECT_THAT(refusal_of_edit("/schema", "1"), HasSubstr(R"(r.json:2: this report has schema "1")"));
  EXPECT_THAT(refusal([] { report_from_json(JsonArray()); }), HasSubstr("not a report"));
}

TEST(ReportJson, BadValuesAreNamed) {
  EXPECT_THAT(refusal_of_edit("/scenarios/0/verdict", "PASS"), HasSubstr("must be one of"));
  EXPECT_THAT(refusal_of_edit("/scenarios/0/titel", "x"), HasSubstr(R"(did you mean "title")"));
  EXPECT_THAT(refusal_of_edit("/scenarios/0/client", "go@1"), HasSubstr(R"(unknown client "go@1")"));
  EXPECT_THAT(refusal_of_edit("/shard/index", 2), HasSubstr("there is no shard 2 of 1"));
  EXPECT_THAT(refusal_of_edit("/seed", "7"), HasSubstr("not a whole number"));
}

}  // namespace
}  // namespace rmqconform::samples
