#include <sys/stat.h>
#include <unistd.h>

#include <pugixml.hpp>
#include <regex>

#include "base/files.hpp"
#include "base/text.hpp"
#include "reports/coverage.hpp"
#include "reports/diff.hpp"
#include "reports/html.hpp"
#include "reports/junit.hpp"
#include "reports/markdown.hpp"
#include "reports/merge.hpp"
#include "reports/outputs.hpp"
#include "reports/samples_test.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::samples {
namespace {

using enum Verdict;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string xpath(const std::string& xml, const char* query) {
  pugi::xml_document document;
  EXPECT_TRUE(document.load_string(xml.c_str()));
  return pugi::xpath_query(query).evaluate_string(document);
}

TEST(Junit, MapsEachVerdict) {
  const std::string xml = to_junit(read_report(stored_report));
  EXPECT_EQ(xpath(xml, "concat(/*/@tests, ' ', /*/@failures, ' ', /*/@errors, ' ', sum(//@skipped))"), "8 2 2 2");
  EXPECT_EQ(xpath(xml, "concat(count(//testcase), ' ', count(//failure), ' ', count(//error))"), "8 2 2");
  EXPECT_EQ(xpath(xml, "count(//testcase[@name='send/result-fields'][@time='0.212'][not(*)])"), "1");
  EXPECT_THAT(xpath(xml, "//testcase[@classname='example.send']/failure/@message"), HasSubstr("visible: expected"));
  EXPECT_THAT(xpath(xml, "//testcase[@classname='example.send']/failure"), HasSubstr("reproduce  rmqconform run"));
  EXPECT_THAT(xpath(xml, "//testcase[@name='batch/partial']/skipped/@message"), HasSubstr("known failure: It commits"));
  EXPECT_THAT(xpath(xml, "//testcase[@name='route/not-yet-propagated']/system-out"), HasSubstr("发送失败"));
}

TEST(Junit, ARunThatJudgedNothingIsRed) {
  EXPECT_EQ(xpath(to_junit(run_of({scenario("a", unsupported)})), "//error/@message"), "no scenario was judged");
}

TEST(Junit, AWarningFailsIfTheRunIsStrict) {
  Report report = run_of({scenario("a", warn)});
  report.warnings = {"unread"};
  EXPECT_EQ(xpath(to_junit(report), "concat(count(//failure), //skipped/@message)"), "0warning: unread");
  report.strict = true;
  EXPECT_EQ(xpath(to_junit(report), "concat(count(//failure), /*/@failures)"), "22");
}

TEST(Forms, NoneSaysPassOrSoundAboveUnreadTraffic) {
  Report report = run_of({scenario("capture", pass)});
  report.command = "capture check";
  report.scenarios[0].title = "The traffic is sound";
  report.warnings = {"4 MB were not read"};
  align_result_with_run(report);
  for (const std::string& form : {report_text(report, false), to_markdown(report), to_junit(report)}) {
    ASSERT_THAT(form, HasSubstr("4 MB were not read"));
    EXPECT_FALSE(std::regex_search(form.substr(0, form.find("4 MB")), std::regex("PASS|sound|[^0] passed"))) << form;
  }
  EXPECT_EQ(to_json(report).at_pointer("/scenarios/0/verdict"), "warn");
  EXPECT_THAT(to_html(report), AllOf(HasSubstr("<title>WARN"), Not(HasSubstr("is sound"))));
}

TEST(Markdown, TheTableHasAreasAgainstClients) {
  const Report node = run_of({scenario("send/a", pass), scenario("send/b/c", fail), scenario("lite/a", unsupported)});
  const Report go = run_of({scenario("send/a", pass), scenario("send/b/c", known_failure)}, "go");
  EXPECT_THAT(area_table(merge_reports({{"n", node}, {"g", go}})),
              testing::StartsWith(R"(| Area | `node@1.0` | `go@1.0` |
|---|---|---|
| `lite` | 1 n/a | not run |
| `send` | 1/2, **1 fail** | 1/2, 1 known |
| **All** | 1/2, **1 fail**, 1 n/a | 1/2, 1 known |
)"));
}

TEST(Markdown, OpensWithTheVerdictAndExplainsEachFailure) {
  EXPECT_THAT(to_markdown(read_report(stored_report)),
              AllOf(testing::StartsWith("## RocketMQ conformance of `example@1.2.3, shard 1/1`: FAIL\n"),
                    HasSubstr("```text\nrule       A send that was not flushed"), HasSubstr("[injected: slow-disk]"),
                    HasSubstr("- `batch/partial`: `It commits"), HasSubstr("- `interrupted`")));
}

TEST(Markdown, FitsACommentAndSaysWhatItLeftOut) {
  const std::string page = to_markdown(run_of(std::vector(2000, scenario("send/a", fail))));
  EXPECT_LT(page.size(), 65'536);
  EXPECT_THAT(page, AllOf(HasSubstr("Failed (2000)"), HasSubstr("more did not fit")));
}

// Every text field of every verdict holds markup, control characters and bytes that are not UTF-8.
Report hostile_report() {
  using namespace std::string_literals;
  const std::string attack =
      "<EVIL a=\"'></script><!-- ]]> &amp; {style} | `tick` [EVIL](//x) @EVIL \x1b[2J\a\r\0 \xff\xc0 \u009b \u202e "
      "\uffff"
      "\n```\n::error::EVIL\n# EVIL"s;
  std::vector<NamedReport> parts;
  for (const char* suffix : {"1", "2"}) {
    Report report = run_of({}, attack + suffix, attack);
    report.tool_version = report.started_at = report.client.content_hash = attack;
    report.failures = report.warnings = report.errors = report.left_in_slow_tier = {attack};
    for (const Verdict verdict : all_verdicts) {
      report.scenarios.push_back(
          {attack + std::string(name_of(verdict)),
           "",
           attack,
           attack,
           attack,
           {attack},
           verdict,
           attack,
           1,
           attack,
           {{attack, verdict, attack, attack, 1, {1}, {attack}, {attack}, attack, attack, Harm::loss, attack, attack}},
           {{1, 0, attack, attack, attack, attack, attack}},
           attack});
      report.scenarios.back().coverage = {{attack, "status " + attack, 1}, {attack + "2", "", 1}};
      report.scenarios.back().messages = {.waiting = 1, .examples = {{"waiting", attack, attack, attack, attack}}};
    }
    parts.push_back({suffix, report});
  }
  return merge_reports(parts);
}

MATCHER(IsPrintable, "") {
  return printable(arg, "\n\t") == arg;
}

TEST(HostileText, StaysValidJson) {
  const Report report = report_from_json(parse_json(pretty(to_json(hostile_report()))));
  EXPECT_EQ(report.scenarios.at(0).log, valid_utf8(hostile_report().scenarios.at(0).log));
}

TEST(HostileText, CannotSteerATerminalOrBeginALine) {
  const Report report = hostile_report();
  std::string out = run_summary(report, false) + coverage_text(report) + message_lines(report.scenarios[0]) +
                    diff_text(diff_reports(run_of({}), report));
  for (const ScenarioResult& result : report.scenarios) {
    out += result_line(result, false) + failure_details(result, false);
  }
  EXPECT_THAT(out, AllOf(IsPrintable(), HasSubstr("\\x1b[2J")));
  EXPECT_FALSE(std::regex_search(out, std::regex("\n *(::|#|`|<)")));
}

TEST(HostileText, AddsNoElementToJunit) {
  const std::string xml = to_junit(hostile_report());
  EXPECT_THAT(xml, AllOf(IsPrintable(), Not(HasSubstr("\uffff")), Not(HasSubstr("<EVIL"))));
  EXPECT_EQ(xpath(xml, "count(//testcase)"), "18");
  EXPECT_THAT(xpath(xml, "//failure"), HasSubstr("<EVIL a=\"'></script><!-- ]]> &amp;"));
}

TEST(HostileText, StaysInsideCodeInMarkdown) {
  const std::string page = to_markdown(hostile_report());
  EXPECT_THAT(page, AllOf(IsPrintable(), HasSubstr("EVIL")));
  bool in_block = false;
  for (const std::string_view line : split(page, '\n')) {
    if (std::regex_search(line.begin(), line.end(), std::regex("^ *```"))) {
      EXPECT_EQ(line, in_block ? "```" : "```text");
      in_block = !in_block;
    } else if (!in_block) {
      EXPECT_THAT(std::regex_replace(std::string(line), std::regex("`[^`|]+`"), ""), Not(HasSubstr("EVIL")));
    }
  }
  EXPECT_FALSE(in_block);
}

TEST(HostileText, AddsNoTagToThePage) {
  const std::string page = to_html(hostile_report());
  EXPECT_THAT(page, AllOf(IsPrintable(), HasSubstr("\\u003cEVIL"), HasSubstr("&lt;EVIL")));
  EXPECT_EQ(std::ranges::count(page, '<'), std::ranges::count(to_html(run_of({})), '<'));
}

class Outputs : public testing::Test {
 protected:
  Outputs() { create_directories(folder); }
  ~Outputs() override { remove_all(folder); }

  const std::filesystem::path folder = testing::TempDir() + "rmqconform outputs " + std::to_string(getpid());
};

TEST_F(Outputs, RefusesABadPathBeforeTheRun) {
  EXPECT_THAT(refusal([&] { require_writable(ReportPaths{.html = folder / "absent/r.html"}); }), HasSubstr("r.html"));
  EXPECT_THAT(refusal([&] { require_writable(ReportPaths{.json = folder / "r", .junit = folder / "./r"}); }),
              HasSubstr("named for two forms"));
  EXPECT_TRUE(is_empty(folder));
}

TEST_F(Outputs, NeverOverwriteAnInputUnderAnyName) {
  write_file(folder / "client.tgz", "package");
  create_symlink(folder / "client.tgz", folder / "soft");
  create_hard_link(folder / "client.tgz", folder / "hard");
  for (const char* name : {"client.tgz", "soft", "hard"}) {
    EXPECT_THAT(refusal([&] { require_writable({.json = folder / name}, {folder / "client.tgz"}); }),
                HasSubstr("one of the files to read"));
  }
}

TEST_F(Outputs, InACheckoutReplaceOnlyEarlierReports) {
  const ReportPaths paths{folder / "r.json", folder / "r.xml", folder / "r.html", folder / "r.md"};
  write_reports(read_report(stored_report), paths);
  EXPECT_NO_THROW(require_writable(paths, {folder}));
  write_file(folder / "package.json", R"({"name": "client"})");
  EXPECT_THAT(refusal([&] { require_writable({.json = folder / "package.json"}, {folder}); }), HasSubstr("is part of"));
}

TEST_F(Outputs, AreOnlyPrivateIfTheirContentIs) {
  const mode_t before = umask(S_IWGRP | S_IWOTH);
  Report report = read_report(stored_report);
  write_reports(report, {.json = folder / "old.json"});
  EXPECT_FALSE(is_private_file(folder / "old.json"));
  report.command = "exec";
  write_reports(report, {.json = folder / "old.json", .html = folder / "new.html"});
  EXPECT_TRUE(is_private_file(folder / "old.json"));
  EXPECT_TRUE(is_private_file(folder / "new.html"));
  EXPECT_EQ(umask(before), S_IWGRP | S_IWOTH);
}

TEST_F(Outputs, OneBadPathLosesNoOtherForm) {
  const Report report = read_report(stored_report);
  const ReportPaths paths{folder / "r.json", folder / "absent/r.xml", folder / "r.html", folder / "r.md"};
  EXPECT_THAT(refusal([&] { write_reports(report, paths); }), HasSubstr("r.xml"));
  EXPECT_EQ(to_json(read_report(paths.json)), to_json(report));
  EXPECT_EQ(read_file(paths.html, SIZE_MAX), to_html(report));
  EXPECT_EQ(read_file(paths.markdown, SIZE_MAX), to_markdown(report));
}

}  // namespace
}  // namespace rmqconform::samples
