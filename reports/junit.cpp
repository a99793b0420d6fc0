#include "reports/junit.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "base/text.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace rmqconform {
namespace {

struct TestCase {
  std::string name;
  Verdict verdict;  // `unsupported` stands for every kind of skipped test.
  int64_t duration_ms = 0;
  std::string message;
  std::string details;
};

// XML has no way to write control characters or these two, not even as references.
std::string xml_text(std::string_view source) {
  std::string out = printable(source, "\n\t");
  boost::replace_all(out, "\uFFFE", "\\ufffe");
  boost::replace_all(out, "\uFFFF", "\\uffff");
  return out;
}

void set_attribute(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = xml_text(value).c_str();
}

void set_time(pugi::xml_node node, double duration_ms) {
  set_attribute(node, "time", fmt::format("{:.3f}", duration_ms / 1000));
}

void set_counts(pugi::xml_node node, const Tally& tally) {
  node.append_attribute("tests") = tally.total();
  node.append_attribute("failures") = tally.of(Verdict::fail);
  node.append_attribute("errors") = tally.of(Verdict::error);
}

void add_case(pugi::xml_node suite, std::string_view suite_name, const TestCase& test) {
  pugi::xml_node node = suite.append_child("testcase");
  set_attribute(node, "classname", suite_name);
  set_attribute(node, "name", test.name);
  set_time(node, static_cast<double>(test.duration_ms));

  if (test.verdict == Verdict::fail || test.verdict == Verdict::error) {
    pugi::xml_node outcome = node.append_child(test.verdict == Verdict::fail ? "failure" : "error");
    set_attribute(outcome, "message", one_line(test.message));
    set_attribute(outcome, "type", name_of(test.verdict));
    outcome.text() = xml_text(test.details).c_str();
  } else if (test.verdict != Verdict::pass) {
    if (test.verdict == Verdict::unsupported) {
      set_attribute(node.append_child("skipped"), "message", one_line(test.message));
    }
    if (!test.details.empty()) {
      node.append_child("system-out").text() = xml_text(test.details).c_str();
    }
  }
}

// JUnit has no warnings. One that makes the whole run a warning must not look like a pass.
TestCase in_junit_terms(TestCase test, const Report& report, bool warns_the_run) {
  if (test.verdict == Verdict::unsupported || test.verdict == Verdict::known_failure) {
    test.message.insert(0, test.verdict == Verdict::unsupported ? "unsupported: " : "known failure: ");
    test.verdict = Verdict::unsupported;
    test.details.clear();
  } else if (test.verdict == Verdict::warn && (report.strict || warns_the_run)) {
    test.message.insert(0, "warning: ");
    test.verdict = report.strict ? Verdict::fail : Verdict::unsupported;
  }
  return test;
}

// Suite names hold no version, so that a CI system can follow a test from build to build, unless two would clash.
std::map<std::string, std::string> suite_prefixes(const Report& report) {
  const std::vector<ClientBuild> clients = judged_clients(report);
  std::map<std::string, std::string> prefixes;
  for (const ClientBuild& client : clients) {
    const bool is_unique = std::ranges::count(clients, client.name, &ClientBuild::name) == 1;
    prefixes[label_of(client)] = is_unique ? client.name : label_of(client);
  }
  return prefixes;
}

std::map<std::string, std::vector<TestCase>> suites_of(const Report& report) {
  std::map<std::string, std::string> prefixes = suite_prefixes(report);
  std::map<std::string, std::vector<TestCase>> suites;
  for (const ScenarioResult& result : report.scenarios) {
    suites[fmt::format("{}.{}", prefixes[client_label(report, result)], area_of(result.id))].push_back(
        in_junit_terms({result.id, result.verdict, result.duration_ms, headline_of(result),
                        result_line(result, false) + failure_details(result, false) +
                            (is_traffic_report(report) ? message_lines(result) : "")},
                       report, is_traffic_report(report)));
  }
  const auto add_whole_run = [&](Verdict verdict, std::string_view noun, const std::vector<std::string>& messages) {
    for (size_t i = 0; i < messages.size(); ++i) {
      suites["rmqconform.run"].push_back(
          in_junit_terms({fmt::format("{} {} of the run on {}", noun, i + 1, subject_of(report)), verdict, 0,
                          messages[i], messages[i]},
                         report, true));
    }
  };
  add_whole_run(Verdict::fail, "failure", report.failures);
  add_whole_run(Verdict::error, "error", run_errors(report));
  add_whole_run(Verdict::warn, "warning", report.warnings);
  return suites;
}

}  // namespace

std::string to_junit(const Report& report) {
  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set_attribute(declaration, "version", "1.0");
  set_attribute(declaration, "encoding", "UTF-8");
  pugi::xml_node root = document.append_child("testsuites");
  set_attribute(root, "name", "rmqconform " + subject_of(report));

  Tally whole;
  for (const auto& [name, tests] : suites_of(report)) {
    pugi::xml_node suite = root.append_child("testsuite");
    Tally tally;
    double duration_ms = 0;
    for (const TestCase& test : tests) {
      add_case(suite, name, test);
      tally.add(test.verdict);
      whole.add(test.verdict);
      duration_ms += static_cast<double>(test.duration_ms);
    }
    set_attribute(suite, "name", name);
    set_counts(suite, tally);
    suite.append_attribute("skipped") = tally.of(Verdict::unsupported);
    set_time(suite, duration_ms);
    if (!report.started_at.empty()) {
      set_attribute(suite, "timestamp", report.started_at);
    }
  }
  set_counts(root, whole);
  set_time(root, static_cast<double>(report.duration_ms));

  std::ostringstream out;
  document.save(out, "  ");
  return std::move(out).str();
}

}  // namespace rmqconform
