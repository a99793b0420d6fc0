#include "reports/html.hpp"

#include "base/text.hpp"
#include "reports/causes.hpp"
#include "reports/html_page.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace rmqconform {

EmbeddedFiles embedded_report_page();

namespace {

constexpr size_t longest_plain_version = 100'000;

// What this client's own report said before it was merged.
Verdict verdict_of(const Report& report, const ClientBuild& client) {
  if (!has_several_clients(report)) {
    return overall_verdict(report);
  }
  const std::string label = label_of(client);
  const auto own = [&](std::vector<std::string> messages) {
    std::erase_if(messages, [&](const std::string& message) { return !message.starts_with(label + ": "); });
    return messages;
  };
  Report part{.failures = own(report.failures),
              .errors = own(report.errors),
              .warnings = own(report.warnings),
              .strict = report.strict};
  for (const ScenarioResult& result : report.scenarios) {
    if (result.client == label) {
      part.scenarios.push_back({.verdict = result.verdict});
    }
  }
  return overall_verdict(part);
}

JsonArray causes_json(const std::vector<Cause>& causes) {
  constexpr std::array novelties = {"", "new", "published"};
  JsonArray array;
  for (const Cause& cause : causes) {
    array.push_back(JsonObject{{"is_failed_start", cause.is_failed_start},
                               {"verdict", name_of(cause.verdict)},
                               {"harm", cause.harm ? name_of(*cause.harm) : ""},
                               {"novelty", novelties.at(static_cast<size_t>(cause.novelty))},
                               {"text", cause.text},
                               {"link", cause.link},
                               {"results", JsonArray(cause.results.begin(), cause.results.end())}});
  }
  return array;
}

// The report, and what the other forms work out from it, so that the script need not do so again.
Json page_data(const Report& report) {
  Json data = to_json(report);
  JsonObject& root = data.get_object();
  root["seed"] = std::to_string(report.seed);  // JavaScript would round it.
  root["subject"] = subject_of(report);
  root["counts"] = Tally(report.scenarios).to_string();
  root["is_traffic"] = is_traffic_report(report);
  const std::vector<Cause> causes = causes_of(report);
  root["causes"] = causes_json(causes);
  root["comparison"] = comparison_text(report, causes);
  const std::vector<std::string> errors = run_errors(report);
  root["errors"] = JsonArray(errors.begin(), errors.end());
  JsonArray& columns = root["columns"].emplace_array();
  for (const ClientBuild& client : judged_clients(report)) {
    columns.push_back(
        JsonObject{{"label", label_of(client)},
                   {"verdict", name_of(verdict_of(report, client))},
                   {"name", client.name},
                   {"version", label_of(client).substr(client.name.size() + (client.version.empty() ? 0 : 1))},
                   {"content_hash", client.content_hash}});
  }
  for (size_t i = 0; i < report.scenarios.size(); ++i) {
    const ScenarioResult& result = report.scenarios[i];
    JsonObject& scenario = root["scenarios"].get_array()[i].get_object();
    scenario["client"] = client_label(report, result);
    scenario["area"] = area_of(result.id);
    const std::optional<Harm> harm = harm_of(result);
    scenario["harm_done"] = harm ? name_of(*harm) : "";
    scenario.erase("coverage");
    for (size_t j = 0; j < result.checks.size(); ++j) {
      if (const std::optional<Harm> own = harm_of(result, result.checks[j]);
          own && is_broken(result.checks[j].verdict)) {
        scenario["checks"].get_array()[j].get_object()["harm"] = name_of(*own);
      }
    }
  }
  return data;
}

// For viewers that run no script, as Jenkins by default.
std::string plain_version(const Report& report) {
  if (is_traffic_report(report)) {
    return report_text(report, false);
  }
  std::string out = run_summary(report, false, true);
  for (const ScenarioResult& result : report.scenarios) {
    if ((result.verdict == Verdict::fail || result.verdict == Verdict::error) && out.size() < longest_plain_version) {
      out += "\n" + result_line(result, false) + failure_details(result, false);
    }
  }
  return out;
}

}  // namespace

std::string to_html(const Report& report) {
  return html_page({.title = upper(name_of(overall_verdict(report))) + ": " + subject_of(report),
                    .files = embedded_report_page(),
                    .data = page_data(report),
                    .plain_text = plain_version(report)});
}

}  // namespace rmqconform
