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
  std::vector<std::string> harms;
  std::vector<std::string> capabilities;
  std::vector<std::string> words;
  bool json = false;
};

std::string harm_or_level(const Severity& severity) {
  return severity.harm ? std::string(name_of(*severity.harm)) : severity.level();
}

bool is_wanted(const Scenario& scenario, const CatalogueOptions& options) {
  const auto has_harm = [&](const std::string& harm) {
    return harm_or_level(scenario.severity) == harm || std::ranges::any_of(scenario.checks, [&](const Check& check) {
             return harm_or_level(check.severity) == harm;
           });
  };
  const std::string described = lower(scenario.id + " " + scenario.title + " " + text(scenario.source, "about"));
  const auto has_words = [&](const std::string& words) {
    return std::ranges::all_of(split(words, ' '),
                               [&](std::string_view word) { return described.find(lower(word)) != std::string::npos; });
  };
  return (options.harms.empty() || std::ranges::any_of(options.harms, has_harm)) &&
         missing_capability(options.capabilities, scenario.needs).empty() &&
         std::ranges::all_of(options.words, has_words);
}

int list_scenarios(const CatalogueOptions& options) {
  for (const std::string& capability : options.capabilities) {
    require_capability_name("--capability", capability);
  }
  std::vector<Scenario> scenarios = select_scenarios(options.arguments, true).scenarios;
  std::erase_if(scenarios, [&](const Scenario& scenario) { return !is_wanted(scenario, options); });
  JsonArray listed;
  size_t widest = 0;
  for (const Scenario& scenario : scenarios) {
    widest = std::max(widest, scenario.id.size());
    listed.push_back(JsonObject{{"id", scenario.id},
                                {"title", scenario.title},
                                {"level", scenario.severity.level()},
                                {"basis", scenario.basis},
                                {"source", items(scenario.source, "source")},
                                {"slow", scenario.is_slow},
                                {"requires", JsonArray(scenario.needs.begin(), scenario.needs.end())}});
    if (scenario.severity.harm) {
      listed.back().as_object()["harm"] = name_of(*scenario.severity.harm);
    }
  }
  if (options.json) {
    std::cout << pretty(listed) << '\n';
    return 0;
  }
  for (const Scenario& scenario : scenarios) {
    std::cout << fmt::format("{:{}}  {:6}  {:13}  {}{}\n", one_line(scenario.id), widest, scenario.severity.level(),
                             scenario.severity.harm ? name_of(*scenario.severity.harm) : "", one_line(scenario.title),
                             scenario.is_slow ? " [slow]" : "");
  }
  if (scenarios.empty()) {
    std::cerr << "No scenario matches all the filters.\n";
  }
  return 0;
}

std::string explanation(const Scenario& scenario) {
  std::string out = fmt::format("{}\n{}\n\n", scenario.id, scenario.title);
  if (has(scenario.source, "about")) {
    out += text(scenario.source, "about") + "\n\n";
  }
  out += fmt::format("Harm:   {}\nLevel:  {}{}\nBasis:  {}\nNeeds:  {}\nSource: {}\n",
                     scenario.severity.harm ? name_of(*scenario.severity.harm) : "not given", scenario.severity.level(),
                     scenario.is_slow ? ", in the slow tier" : "", scenario.basis, join(scenario.needs, ", "),
                     join(scenario.sources, "\n        "));
  for (const auto& [heading, key] :
       {std::pair("Cluster", "cluster"), {"Faults", "faults"}, {"Steps", "steps"}, {"Mutants", "mutants"}}) {
    out += has(scenario.source, key) ? fmt::format("\n{}\n", heading) : "";
    for (const Json& item : as_list(member(scenario.source, key))) {
      out += "  " + compact(item) + "\n";
    }
  }
  out += "\nChecks\n";
  for (const Check& check : scenario.checks) {
    out += fmt::format("  {}: {}\n", check.name, check.expectation());
  }
  for (const auto& waived : members(scenario.source, "waive")) {
    out += fmt::format("  {} is waived: {}\n", std::string_view(waived.key()), as_text(waived.value()));
  }
  return out;
}

int explain(const CatalogueOptions& options) {
  const std::string& name = options.arguments.at(0);
  if (name == "fields") {
    std::cout << field_reference();
    return 0;
  }
  if (const Invariant* check = find_invariant(name)) {
    std::cout << fmt::format("{} holds for every client: {}. Its harm is {}.\n", name, check->expected,
                             name_of(check->harm));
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
  std::vector<std::string> harms;
  std::ranges::transform(all_harms, std::back_inserter(harms), [](Harm harm) { return std::string(name_of(harm)); });
  const auto add_filter = [&](const char* name, std::vector<std::string>& values, const char* kind, const char* help) {
    return list.add_option(name, values, help)->type_name(kind)->delimiter(',')->allow_extra_args(false);
  };
  add_filter("--harm", options->harms, "HARM", "Only scenarios with one of these harms")->check(CLI::IsMember(harms));
  add_filter("--capability", options->capabilities, "NAME", "Only scenarios that need these capabilities");
  add_filter("--words", options->words, "TEXT",
             "Only scenarios with all these words in their id, title or description");
  list.footer("Examples:\n  rmqconform list 'send/*'\n  rmqconform list --harm loss --capability push --words offset");
  on_run(list, [options] { return list_scenarios(*options); });

  CLI::App& explaining = *app.add_subcommand("explain", "Describe what a scenario does and checks");
  explaining
      .add_option("scenario", options->arguments,
                  "An id, a glob or a file; a check that holds for every client; or `fields`")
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
