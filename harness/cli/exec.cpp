#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <iostream>
#include <mutex>
#include <thread>

#include "base/counted.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/checks/client_census.hpp"
#include "harness/checks/fault_words.hpp"
#include "harness/checks/loss_warnings.hpp"
#include "harness/cli/cluster_flags.hpp"
#include "harness/cli/exec_chaos.hpp"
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
  bool strict = false;
  std::vector<std::string> chaos_kinds;  // Empty without --chaos.
  std::filesystem::path chaos_file;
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
        "ROCKETMQ_SIMPLE_CONSUMER_ENDPOINTS", "ROCKETMQ_PUSH_CONSUMER_ENDPOINTS", "ROCKETMQ_PUSHCONSUMER_ENDPOINTS"}) {
    launch.environment[name] = proxy;
  }
  // Spring prefers this spelling. Its v5 starter makes a simple consumer unless the value is "false", and fails if the
  // application has not configured one. So the value is "false" if there is no group and no tag.
  launch.environment["ROCKETMQ_SIMPLECONSUMER_ENDPOINTS"] =
      "${rmqconform.if.${rocketmq.simple-consumer.consumer-group:${rocketmq.simple-consumer.tag:unconfigured}}:" +
      proxy + "}";
  launch.environment["RMQCONFORM_IF_UNCONFIGURED"] = "false";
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
        served_(cluster_flags(), setting_.source, [this] { collect(); }) {
    for (const Json& rule : chaos_rules(options.cluster.seed, options.chaos_kinds)) {
      served_.cluster.command("fault", rule);
    }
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
    if (is_chaos()) {
      adapt_evidence_to_chaos();
    }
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

  // After perform(): the scenario that was given, if any, with the faults of --chaos that fired.
  JsonObject chaos_scenario() const {
    // Broker settings may hold secrets, so they stay on the command line.
    ClusterFlags flags = options_.cluster;
    flags.server = {.version = flags.server.version};
    JsonObject scenario{{"schema", 1},
                        {"title", fmt::format("The program loses no message under the faults of seed {}", flags.seed)},
                        {"chaos", true},
                        {"cluster", description_of(flags, setting_.source)}};
    JsonArray& faults = scenario["faults"].emplace_array() = setting_.faults;
    for (const Json& rule : chaos_rules(flags.seed, options_.chaos_kinds)) {
      if (!rule_with_id(evidence_.rules, text(rule, "id")).is_null()) {
        faults.push_back(rule);
      }
    }
    scenario.insert(setting_.source.as_object().begin(), setting_.source.as_object().end());
    return scenario;
  }

 private:
  Json description() const { return description_of(options_.cluster, setting_.source); }

  // Under --chaos, or in a scenario that it wrote.
  bool is_chaos() const { return !options_.chaos_kinds.empty() || flag(setting_.source, "chaos"); }

  ClusterFlags cluster_flags() const {
    ClusterFlags flags = options_.cluster;
    flags.account = {.whole_run = true, .sends_must_be_stored = is_chaos()};
    return flags;
  }

  void adapt_evidence_to_chaos() {
    std::erase_if(evidence_.account_report->findings, [](const account::Finding& finding) { return finding.forced; });
    JsonArray& rules = evidence_.rules.as_array();
    const auto was_not_reached = [](const Json& rule) { return flag(rule, "optional") && integer(rule, "hits") == 0; };
    rules.erase(std::remove_if(rules.begin(), rules.end(), was_not_reached), rules.end());
    if (evidence_.doubt.empty() &&
        std::ranges::none_of(rules, [](const Json& rule) { return flag(rule, "permanent"); })) {
      evidence_.doubt = "no fault fired, because the program made no request that the faults act on";
    }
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
std::string reproduce_exec(ExecOptions options) {
  if (!options.chaos_kinds.empty()) {
    options.cluster.scenario = portable_path(options.chaos_file);
  }
  const std::filesystem::path program = portable_path(options.command.front());
  const bool is_installed = options.command.front().starts_with('/') && *program.begin() == "..";
  return fmt::format("{} exec{}{} -- {}{}", shell_quote(portable_program()),
                     options.cluster.as_flags({.free_ports = true}), options.strict ? " --strict" : "",
                     shell_quote((is_installed ? program.filename() : program).string()),
                     options.command.size() > 1 ? R"( "$@")" : "");
}

// Any argument may name a file that the program reads, such as its jar.
std::vector<std::filesystem::path> inputs_of(const ExecOptions& options) {
  std::vector<std::filesystem::path> files =
      files_named_by({options.cluster.scenario, options.cluster.server.broker_conf});
  std::ranges::copy_if(options.command, std::back_inserter(files), [](const std::string& word) {
    std::error_code absent;
    return std::filesystem::is_regular_file(word, absent);
  });
  return files;
}

void prepare_chaos_file(ExecOptions& options) {
  if (options.chaos_file.empty()) {
    options.chaos_file = fmt::format("rmqconform-chaos/seed-{}.json", options.cluster.seed);
    if (std::error_code error; !create_directory(options.chaos_file.parent_path(), error) && error) {
      throw UserError("cannot create the folder rmqconform-chaos: " + error.message() + "; name another file with -o");
    }
  }
  rmqconform::require_writable(options.chaos_file);
  const ReportPaths& reports = options.reports;
  for (const std::filesystem::path& report : {reports.json, reports.junit, reports.html, reports.markdown}) {
    if (!report.empty() && weakly_canonical(absolute(report)) == weakly_canonical(absolute(options.chaos_file))) {
      throw UserError(report.string() + ": named for both a report and the scenario; give each its own file");
    }
  }
  require_not_among(inputs_of(options), options.chaos_file);
}

std::string faults_text(const ExecOptions& options, const std::vector<FaultSummary>& faults) {
  std::string lines = fmt::format("Seed {}: {} fired, saved as the scenario {}\n", options.cluster.seed,
                                  counted(faults.size(), "fault"), printable(options.chaos_file.string()));
  for (const FaultSummary& fault : faults) {
    const std::string_view words = chaos_rule_in_words(fault.id);
    lines += fmt::format("  {:<28} {}\n", printable(fault.id), printable(words.empty() ? fault.text : words));
  }
  return lines;
}

int execute(ExecOptions options) {
  if (options.command.empty()) {
    throw UserError("name the command to run after --, as in: rmqconform exec --topic Orders -- mvn test");
  }
  const bool has_chaos = !options.chaos_kinds.empty();
  std::vector<std::filesystem::path> other_files = inputs_of(options);
  if (has_chaos) {
    prepare_chaos_file(options);
    other_files.push_back(options.chaos_file);
  }
  require_writable(options.reports, other_files);
  catch_interrupts();
  Report report = begin_report("exec");
  report.strict = options.strict;
  report.seed = options.cluster.seed;
  ClientCensus().write_to(report);
  try {
    ProgramRun run(options);
    run.perform(report);
    if (has_chaos) {
      write_output(options.chaos_file, pretty(run.chaos_scenario()) + "\n", false);
      std::cerr << faults_text(options, report.scenarios.back().faults);
    }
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
  CLI::App& command = *app.add_subcommand("exec", "Run a program against a fake cluster, and check for lost messages");
  command.footer(
      "Write the command after --. In its arguments, {nameserver}, {proxy} and {control} become addresses.\n\n"
      "Examples:\n"
      "  rmqconform exec --topic Orders -- mvn test\n"
      "  rmqconform exec --topic Orders --chaos --seed 3 -- java -jar shop.jar\n"
      "  rmqconform exec --scenario unflushed.json --report report.json -- ./app --endpoints {proxy}\n\n"
      "Exits 1 if the command or a check fails, 2 if it could not judge, and 0 otherwise.");
  const auto options = std::make_shared<ExecOptions>();
  options->cluster.add_to(command);
  command.add_flag("!--standard-ports", options->cluster.free_ports,
                   "Use 9876, 10911, 8081, 8080 and 8079, not free ports");
  command.add_flag("--strict", options->strict, "Exit 1 on any warning too, such as a message that was never stored");
  CLI::Option* chaos =
      command
          .add_option_function<std::string>(
              "--chaos", [options](const std::string& kinds) { options->chaos_kinds = chaos_kinds_in(kinds); },
              "Add short faults, chosen by --seed, and fail if a message is lost. Kinds (default: all): " +
                  join(chaos_kinds(), ", "))
          ->expected(0, 1)
          ->type_name("[=KIND,...]")
          ->excludes("--upstream");
  add_report_path(command, "-o,--output", options->chaos_file,
                  "Where --chaos writes its faults as a scenario (default: rmqconform-chaos/seed-N.json)")
      ->needs(chaos);
  add_report_options(command, options->reports);
  options->command = std::move(words);
  on_run(command, [options] { return execute(*options); });
}

}  // namespace rmqconform::cli
