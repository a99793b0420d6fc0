#include "harness/scenario/catalogue.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "harness/checks/invariants.hpp"
#include "harness/cli/commands.hpp"
#include "reports/known_failures.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::cli {
namespace {

struct CatalogueOptions {
  std::vector<std::string> arguments;
  bool json = false;
};

int list_scenarios(const CatalogueOptions& options) {
  const std::vector<Scenario> scenarios = select_scenarios(options.arguments, true).scenarios;
  JsonArray listed;
  size_t widest = 0;
  for (const Scenario& scenario : scenarios) {
    widest = std::max(widest, scenario.id.size());
    listed.push_back(JsonObject{{"id", scenario.id},
                                {"title", scenario.title()},
                                {"level", scenario.level()},
                                {"basis", scenario.basis()},
                                {"source", items(scenario.source, "source")},
                                {"slow", scenario.slow()},
                                {"requires", JsonArray(scenario.needs.begin(), scenario.needs.end())}});
  }
  if (options.json) {
    std::cout << pretty(listed) << '\n';
    return 0;
  }
  for (const Scenario& scenario : scenarios) {
    std::cout << fmt::format("{:{}}  {:6}  {}{}\n", one_line(scenario.id), widest, scenario.level(),
                             one_line(scenario.title()), scenario.slow() ? " [slow]" : "");
  }
  return 0;
}

std::string explanation(const Scenario& scenario) {
  std::string out = fmt::format("{}\n{}\n\n", scenario.id, scenario.title());
  if (has(scenario.source, "about")) {
    out += text(scenario.source, "about") + "\n\n";
  }
  out += fmt::format("Level:  {}{}\nBasis:  {}\nNeeds:  {}\nSource: {}\n", scenario.level(),
                     scenario.slow() ? ", in the slow tier" : "", scenario.basis(), join(scenario.needs, ", "),
                     join(scenario.sources(), "\n        "));
  for (const auto& [heading, key] :
       {std::pair("Cluster", "cluster"), {"Faults", "faults"}, {"Steps", "steps"}, {"Mutants", "mutants"}}) {
    out += has(scenario.source, key) ? fmt::format("\n{}\n", heading) : "";
    for (const Json& item : as_list(member(scenario.source, key))) {
      out += "  " + compact(item) + "\n";
    }
  }
  out += "\nChecks\n";
  for (const Check& check : scenario.checks) {
    out += fmt::format("  {}: {}\n", check.name,
                       has(check.source, "expect") ? text(check.source, "expect") + "\n    " + check.expectation()
                                                   : check.expectation());
  }
  for (const auto& waived : members(scenario.source, "waive")) {
    out += fmt::format("  {} is waived: {}\n", std::string_view(waived.key()), as_text(waived.value()));
  }
  return out;
}

int explain(const CatalogueOptions& options) {
  const std::string& name = options.arguments.at(0);
  if (const auto check = std::ranges::find(invariants(), name, &Invariant::name); check != invariants().end()) {
    std::cout << fmt::format("{} holds for every client: {}.\n", name, check->expected);
    return 0;
  }
  std::string_view separator;
  for (const Scenario& scenario : select_scenarios(options.arguments, true).scenarios) {
    std::cout << std::exchange(separator, "\n---\n\n")
              << (options.json ? pretty(scenario.source) + "\n" : printable(explanation(scenario), "\n"));
  }
  return 0;
}

// Says what kind of file it was.
std::string check_file(const std::string& path) {
  if (!std::filesystem::is_directory(path)) {
    const Document document = Document::read(path, size_t{256} << 20U);
    if (has(document.root(), "verdict")) {
      return "a report of " + counted(document.interpret(report_from_json).scenarios.size(), "scenario");
    }
    if (has(document.root(), "failures")) {
      const KnownFailures list(document);
      return "a list of " + counted(items(document.root(), "failures").size(), "known failure");
    }
    if (document.root().is_object() && !has(document.root(), "steps") && !has(document.root(), "checks") &&
        (has(document.root(), "cluster") || has(document.root(), "faults"))) {
      read_scenarios(document, path, false);
      return "a cluster for `serve` and `exec`, with no steps or checks for `run`";
    }
  }
  const size_t count =
      select_scenarios({std::filesystem::path(path).is_absolute() ? path : "./" + path}, true).scenarios.size();
  return counted(count, "scenario");
}

int validate(const CatalogueOptions& options) {
  int status = 0;
  for (const std::string& path : options.arguments) {
    try {
      const std::string kind = check_file(path);
      std::cout << one_line(path) << ": valid, " << kind << '\n';
    } catch (const UserError& error) {
      std::cerr << one_line(error.what()) << '\n';
      status = 2;
    }
  }
  return status;
}

}  // namespace

void add_catalogue(CLI::App& app) {
  const auto options = std::make_shared<CatalogueOptions>();
  CLI::App& list = *app.add_subcommand("list", "List the scenarios");
  list.add_option("scenarios", options->arguments, "Globs over ids, files or folders (default: the catalogue)");
  list.add_flag("--json", options->json, "Print an array");
  list.footer("Example:\n  rmqconform list 'send/*'");
  on_run(list, [options] { return list_scenarios(*options); });

  CLI::App& explaining = *app.add_subcommand("explain", "Say what a scenario does and checks");
  explaining
      .add_option("scenario", options->arguments, "An id, a glob or a file; or a check that holds for every client")
      ->required();
  explaining.add_flag("--json", options->json, "Print the scenario as a file, to start your own from");
  explaining.footer("Example:\n  rmqconform explain lite/ack/carries-topic");
  on_run(explaining, [options] { return explain(*options); });

  CLI::App& validating = *app.add_subcommand("validate", "Check scenario files, known-failure lists and reports");
  validating.add_option("files", options->arguments, "Files, or folders of scenarios")->required();
  validating.footer("Example:\n  rmqconform validate my-scenario.json\n\nExits 2 if any is not valid.");
  on_run(validating, [options] { return validate(*options); });
}

}  // namespace rmqconform::cli
