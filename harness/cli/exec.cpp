#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <iostream>
#include <mutex>
#include <thread>

#include "base/text.hpp"
#include "harness/checks/client_census.hpp"
#include "harness/checks/loss_warnings.hpp"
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
  ClusterFlags cluster{.account = {.whole_run = true}, .free_ports = true};
  ReportPaths reports;
  std::vector<std::string> command;
  bool strict = false;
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

// A web proxy cannot reach our loopback addresses, and gRPC and HTTP libraries would send them there.
void exempt_from_web_proxy(Launch& launch, const ClusterFlags& flags) {
  std::vector<std::string> hosts = {"127.0.0.1", "localhost", "::1", flags.listen};
  for (const char* name : {"no_proxy", "NO_PROXY", "no_grpc_proxy"}) {
    const char* given = std::getenv(name);
    for (const std::string_view host : split(given != nullptr ? given : "", ',')) {
      hosts.emplace_back(host);
    }
  }
  std::ranges::sort(hosts);
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  for (const char* name : {"no_proxy", "NO_PROXY", "no_grpc_proxy"}) {
    // Most libraries read a star only when it stands alone.
    launch.environment[name] =
        std::ranges::count(hosts, "*") > 0 && name != std::string_view("no_grpc_proxy") ? "*" : join(hosts, ",");
  }
}

// One run of the program, and its evidence.
class ProgramRun {
 public:
  explicit ProgramRun(const ExecOptions& options)
      : options_(options),
        setting_(options.cluster.scenario.empty()
                     ? Scenario("exec", JsonObject{{"title", "The program succeeds, and loses no message"}})
                     : select_setting(options.cluster.scenario)),
        served_(options.cluster, setting_.source, [this] { collect(); }) {
    const std::lock_guard lock(mutex_);
    evidence_.origin = Evidence::Origin::program;
    evidence_.rules = served_.cluster.command("faults");
  }

  void perform(Report& report) {
    constexpr std::chrono::milliseconds collect_interval{100};
    if (!setting_.steps.empty()) {
      std::cerr << "rmqconform: the command takes the place of the scenario's steps\n";
    }
    const auto began = std::chrono::steady_clock::now();
    Launch launch = launch_against(served_, options_.command);
    exempt_from_web_proxy(launch, options_.cluster);
    Child child(launch);
    std::optional<int> status;
    for (; !status; collect()) {
      if (interrupted()) {
        throw Interrupted();
      }
      status = child.wait_for(collect_interval);
    }
    read_last_requests();
    auto [messages, missed_some] = served_.final_account();
    const std::lock_guard lock(mutex_);
    evidence_.exit_status = status;
    evidence_.account_report = std::move(messages);
    evidence_.finish([this](const Json& exchange) { note(exchange); });
    evidence_.doubt = missed_some ? "the traffic came too fast, and the message account missed part of it"
                                  : setting_.check_of_unknown_name(description(), evidence_);
    ScenarioResult result = setting_.blank_result();
    // A send that was refused and tried again is no fault of a program. The account counts those that stayed refused.
    std::ranges::copy_if(loss_warnings_.results(), std::back_inserter(result.checks),
                         [](const CheckResult& check) { return check.name != "sends-ok"; });
    result.duration_ms = report.duration_ms = (std::chrono::steady_clock::now() - began) / std::chrono::milliseconds(1);
    report.scenarios.push_back(judge(std::move(result), setting_, evidence_));
    report.warnings = served_.cluster.settings_warnings();
    report.server = options_.cluster.upstream ? "" : name_of(server_of(description()));
    census_.write_to(report);
  }

 private:
  // The scenario's cluster, with the names that the flags add.
  Json description() const {
    JsonObject described = setting_.cluster.is_object() ? setting_.cluster.get_object() : JsonObject();
    for (const auto& [key, names] : {std::pair("topics", options_.cluster.topics),
                                     {"groups", options_.cluster.groups},
                                     {"brokers", options_.cluster.brokers}}) {
      for (const std::string& name : names) {
        described.emplace(key, JsonObject()).first->value().as_object()[name.substr(0, name.find(':'))] = JsonObject();
      }
    }
    return described;
  }

  // A program may exit right after a one-way request, such as its last commit. The cluster has read that once it has
  // seen the connection close.
  void read_last_requests() {
    constexpr std::chrono::milliseconds pause{2};
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    // A new connection is not listed until it is accepted, so one empty list is not enough.
    for (int empty_lists = 0; empty_lists < 2 && std::chrono::steady_clock::now() < deadline;) {
      std::this_thread::sleep_for(pause);
      empty_lists = served_.cluster.command("connections").as_array().empty() ? empty_lists + 1 : 0;
    }
    collect();
  }

  void note(const Json& exchange) {
    census_.add(exchange);
    loss_warnings_.add(exchange);
  }

  // Also before each change through the control API, since a reset between two tests clears the journal.
  void collect() {
    const std::lock_guard lock(mutex_);
    evidence_.catch_up(served_.cluster.journal(), setting_.needs_raw ? Detail::raw : Detail::fields,
                       [this](const Json& exchange) { note(exchange); });
    for (Json current : as_list(served_.cluster.command("faults"))) {
      JsonArray& rules = evidence_.rules.as_array();
      Json* known =
          std::ranges::find_if(rules, [&](const Json& rule) { return member(rule, "id") == member(current, "id"); });
      // Only the scenario's own rules must fire.
      current.as_object()["optional"] = known == rules.end() || flag(*known, "optional");
      if (integer(current, "hits") > 0) {
        (known == rules.end() ? rules.emplace_back(nullptr) : *known) = std::move(current);
      }
    }
  }

  const ExecOptions& options_;
  Scenario setting_;
  std::mutex mutex_;
  Evidence evidence_;
  ClientCensus census_;
  LossWarnings loss_warnings_;
  ServedCluster served_;  // Last, as its threads use the others.
};

// The program's arguments stay out of reports, since any of them may be a secret.
std::string reproduce_exec(const ExecOptions& options) {
  return fmt::format("{} exec{} -- {}{}", shell_quote(portable_program()),
                     options.cluster.as_flags({.free_ports = true}),
                     shell_quote(portable_path(options.command.front())), options.command.size() > 1 ? R"( "$@")" : "");
}

int execute(const ExecOptions& options) {
  if (options.command.empty()) {
    throw UserError("name the command to run after --, as in: rmqconform exec --topic Orders -- mvn test");
  }
  require_writable(options.reports, files_named_by({options.cluster.scenario, options.command.front()}));
  catch_interrupts();
  Report report = begin_report("exec");
  report.strict = options.strict;
  report.seed = options.cluster.seed;
  ClientCensus().write_to(report);
  try {
    ProgramRun(options).perform(report);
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
  command.add_flag("--strict", options->strict, "Exit 1 on any warning too, such as a message that was never stored");
  add_report_options(command, options->reports);
  options->command = std::move(words);
  on_run(command, [options] { return execute(*options); });
}

}  // namespace rmqconform::cli
