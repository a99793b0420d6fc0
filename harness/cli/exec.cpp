#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <iostream>
#include <mutex>

#include "base/text.hpp"
#include "harness/checks/wire_verdict.hpp"
#include "harness/cli/cluster_flags.hpp"
#include "harness/cli/report.hpp"
#include "harness/cli/served_cluster.hpp"
#include "harness/process/child.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/scenario/catalogue.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::cli {
namespace {

struct ExecOptions {
  ClusterFlags cluster{.free_ports = true};
  ReportPaths reports;
  std::vector<std::string> command;
};

Launch launch_against(const ServedCluster& served, std::vector<std::string> command) {
  const std::string nameserver = served.cluster.nameserver();
  const std::string proxy = served.cluster.proxy();
  for (std::string& word : command) {
    boost::replace_all(word, "{nameserver}", nameserver);
    boost::replace_all(word, "{proxy}", proxy);
    boost::replace_all(word, "{control}", served.api.url());
  }
  Launch launch{.command = std::move(command), .shares_terminal = true};
  // Spring reads a dash in a property's name as an underscore or as nothing, and the user may have set either.
  for (const char* name :
       {"RMQCONFORM_NAMESERVER", "NAMESRV_ADDR", "ROCKETMQ_NAME_SERVER", "ROCKETMQ_NAMESERVER",
        "SPRING_CLOUD_STREAM_ROCKETMQ_BINDER_NAME_SERVER", "SPRING_CLOUD_STREAM_ROCKETMQ_BINDER_NAMESERVER"}) {
    launch.environment[name] = nameserver;
  }
  for (const char* name :
       {"RMQCONFORM_PROXY", "ROCKETMQ_ENDPOINTS", "ROCKETMQ_NODEJS_CLIENT_ENDPOINTS", "ROCKETMQ_PRODUCER_ENDPOINTS",
        "ROCKETMQ_SIMPLE_CONSUMER_ENDPOINTS", "ROCKETMQ_SIMPLECONSUMER_ENDPOINTS", "ROCKETMQ_PUSH_CONSUMER_ENDPOINTS",
        "ROCKETMQ_PUSHCONSUMER_ENDPOINTS"}) {
    launch.environment[name] = proxy;
  }
  launch.environment["RMQCONFORM_CONTROL"] = served.api.url();
  return launch;
}

class Execution {
 public:
  explicit Execution(const ExecOptions& options)
      : options_(options),
        setting_(options.cluster.scenario.empty()
                     ? Scenario("exec", JsonObject{{"title", "The program succeeds, and its traffic is sound"}})
                     : select_setting(options.cluster.scenario)),
        served_(options.cluster, setting_.source, [this] { collect(); }) {
    const std::lock_guard lock(mutex_);
    rules_ = served_.cluster.command("faults");
  }

  ScenarioResult perform(Report& report) {
    if (!setting_.steps.empty()) {
      std::cerr << "rmqconform: the command takes the place of the scenario's steps\n";
    }
    const auto began = std::chrono::steady_clock::now();
    const int status = Child(launch_against(served_, options_.command)).wait();
    collect();
    const std::lock_guard lock(mutex_);
    ScenarioResult result = judge(status);
    result.duration_ms = report.duration_ms = (std::chrono::steady_clock::now() - began) / std::chrono::milliseconds(1);
    ClientCensus census;
    std::ranges::for_each(evidence_.exchanges, [&](const Json& exchange) { census.add(exchange); });
    census.write_to(report);
    return result;
  }

 private:
  // Also before each change through the control API, since a reset between two tests clears the journal.
  void collect() {
    const std::lock_guard lock(mutex_);
    const uint64_t lost_before = evidence_.lost;
    evidence_.catch_up(served_.cluster.journal(), setting_.needs_raw ? Detail::raw : Detail::fields);
    evidence_.lost = std::max(evidence_.lost, lost_before);
    for (const Json& current : as_list(served_.cluster.command("faults"))) {
      for (Json& rule : rules_.as_array()) {
        if (member(rule, "id") == member(current, "id") && integer(current, "hits") > 0) {
          rule = current;
        }
      }
    }
  }

  ScenarioResult judge(int status) const {
    ScenarioResult result = setting_.blank_result();
    for (const Check& check : setting_.checks) {
      const bool warns = text(check.source, "level", setting_.level()) == "should";
      result.checks.push_back(judge_on_wire(check, evidence_, warns ? Verdict::warn : Verdict::fail));
    }
    std::string doubt = evidence_.exchanges.empty() && !result.checks.empty() ? "no request came" : gap_in(evidence_);
    if (doubt.empty() && !result.checks.empty() &&
        std::ranges::none_of(result.checks, is_judged, &CheckResult::verdict)) {
      doubt = "none of the scenario's checks can be judged on the wire alone";
    }
    for (CheckResult& check : judge_invariants(evidence_)) {
      if (!has(member(setting_.source, "waive"), check.name)) {
        result.checks.push_back(std::move(check));
      }
    }
    // A status of 0 says nothing about a client, so it must not count as something judged.
    if (status != 0) {
      result.checks.push_back({.name = "command-succeeds",
                               .verdict = Verdict::fail,
                               .expected = "the command exits with status 0",
                               .saw = fmt::format("it exited with status {}", status),
                               .judged = 1});
    }
    conclude_on_wire(result, evidence_, doubt.empty() ? doubt_about(evidence_, rules_) : doubt);
    return result;
  }

  const ExecOptions& options_;
  Scenario setting_;
  std::mutex mutex_;
  Evidence evidence_;
  Json rules_ = JsonArray();  // The scenario's own.
  ServedCluster served_;      // Last, as its threads use the others.
};

// The token stays out of reports.
std::string reproduce_exec(const ExecOptions& options) {
  const ClusterFlags& flags = options.cluster;
  std::string line = shell_quote(program_name()) + " exec";
  const auto add = [&](const char* name, const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      line += value.empty() ? "" : fmt::format(" {} {}", name, shell_quote(value));
    }
  };
  add("--scenario", {flags.scenario});
  add("--cluster", {flags.cluster});
  add("--broker", flags.brokers);
  add("--topic", flags.topics);
  add("--group", flags.groups);
  add("--port", flags.ports);
  add("--advertise", flags.advertised);
  add("--ca-file", {flags.authority_file});
  add("--seed", {flags.seed == 0 ? "" : std::to_string(flags.seed)});
  line += flags.upstream ? upstream_flags(*flags.upstream) : "";
  line +=
      fmt::format("{}{} --", flags.auto_create ? " --auto-create" : "", flags.free_ports ? "" : " --standard-ports");
  for (const std::string& word : options.command) {
    line += " " + shell_quote(word);
  }
  return line;
}

int execute(const ExecOptions& options) {
  if (options.command.empty()) {
    throw UserError("name the command to run after --, as in: rmqconform exec --topic Orders -- mvn test");
  }
  require_writable(options.reports, files_named_by({options.cluster.scenario}));
  catch_interrupts();
  Report report = begin_report("exec");
  report.seed = options.cluster.seed;
  ClientCensus().write_to(report);
  try {
    report.scenarios.push_back(Execution(options).perform(report));
  } catch (const std::exception& error) {
    write_failed_report(report, error.what(), options.reports);
    throw;
  }
  report.scenarios.back().reproduce = reproduce_exec(options);
  std::cerr << wire_report_text(report, use_colour(STDERR_FILENO));
  write_reports(report, options.reports);
  return exit_status(report);
}

}  // namespace

void add_exec(CLI::App& app, std::vector<std::string> words) {
  CLI::App& command = *app.add_subcommand("exec", "Run a program against a fake cluster, and judge its traffic");
  command.footer(
      "The command follows --. {nameserver}, {proxy} and {control} in its arguments are filled in.\n\n"
      "Examples:\n"
      "  rmqconform exec --topic Orders -- mvn test\n"
      "  rmqconform exec --scenario unflushed.json --report report.json -- ./app --endpoints {proxy}\n\n"
      "Exits 1 if the command or a check fails, 2 if it could not judge, and 0 otherwise.");
  const auto options = std::make_shared<ExecOptions>();
  options->cluster.add_to(command);
  command.add_flag("!--standard-ports", options->cluster.free_ports, "Take 9876, 10911, 8081 and 8079, not free ports");
  add_report_options(command, options->reports);
  options->command = std::move(words);
  on_run(command, [options] { return execute(*options); });
}

}  // namespace rmqconform::cli
