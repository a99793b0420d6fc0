#include "reports/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/counted.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace rmqconform {
namespace {

// The actions of fault rules that fit any operation.
constexpr std::array common_fault_kinds = {"status",     "delay", "hold", "drop",    "close",     "reset",
                                           "black_hole", "split", "cut",  "corrupt", "edit_reply"};
constexpr std::array grpc_fault_kinds = {"grpc_status", "rst_stream", "goaway"};

struct FaultKindCount {
  int64_t count = 0;
  std::set<std::string> details;  // Such as the names of statuses.
};

struct OperationCoverage {
  int64_t plain = 0;
  std::map<std::string, FaultKindCount> kinds;
};

// Breaks between the items, so that a line fits a terminal.
std::string wrapped_list(std::string_view label, const std::vector<std::string>& parts) {
  constexpr size_t width = 116;
  std::string out;
  std::string line = fmt::format("  {:<6}", label);
  const size_t margin = line.size();
  for (const std::string& part : parts) {
    if (line.size() > margin && line.size() + part.size() > width) {
      out += std::exchange(line, fmt::format("  {:>{}}", "|", margin - 2)) + "\n";
    }
    line += " " + one_line(part) + (&part == &parts.back() ? "" : ",");
  }
  return parts.empty() ? "" : out + line + "\n";
}

std::string operation_lines(const std::string& name, const OperationCoverage& operation, bool is_grpc) {
  std::vector<std::string> met;
  std::set<std::string> details;
  for (const auto& [kind, seen] : operation.kinds) {
    met.push_back(fmt::format("{} {}", kind, seen.count));
    details.insert(seen.details.begin(), seen.details.end());
  }
  std::vector<std::string> never(common_fault_kinds.begin(), common_fault_kinds.end());
  never.insert(never.end(), grpc_fault_kinds.begin(), is_grpc ? grpc_fault_kinds.end() : grpc_fault_kinds.begin());
  std::erase_if(never, [&](const std::string& kind) { return operation.kinds.contains(kind); });
  return fmt::format("- {} ({} with no fault)\n", one_line(name), operation.plain) + wrapped_list("met", met) +
         wrapped_list("with", {details.begin(), details.end()}) + wrapped_list("never", never);
}

std::string client_coverage(const Report& report, const ClientBuild& client) {
  std::map<std::string, OperationCoverage> operations;
  size_t scenarios = 0;
  for (const ScenarioResult& result : report.scenarios) {
    if (result.coverage.empty() || (!result.client.empty() && result.client != label_of(client))) {
      continue;
    }
    ++scenarios;
    for (const auto& [op, fault, count] : result.coverage) {
      if (fault.empty()) {
        operations[op].plain += count;
        continue;
      }
      const std::string kind = fault.substr(0, fault.find(' '));
      FaultKindCount& seen = operations[op].kinds[kind];
      seen.count += count;
      if (kind != fault) {
        seen.details.insert(kind == "status" ? fault.substr(kind.size() + 1) : fault);
      }
    }
  }

  std::string out =
      fmt::format("Faults that {} met in {}:\n", one_line(label_of(client)), counted(scenarios, "scenario"));
  std::vector<std::string> untried;
  for (const auto& [name, operation] : operations) {
    if (operation.kinds.empty()) {
      untried.push_back(name);
    } else {
      out += operation_lines(name, operation, std::ranges::count(client.capabilities, "grpc") > 0);
    }
  }
  return out +
         fmt::format("{} of the {} that it used met a fault.\n", operations.size() - untried.size(),
                     counted(operations.size(), "operation")) +
         wrapped_list("never", untried);
}

}  // namespace

std::string coverage_text(const Report& report) {
  if (std::ranges::all_of(report.scenarios, [](const ScenarioResult& result) { return result.coverage.empty(); })) {
    throw UserError("the report records no coverage; make a new one with `rmqconform run --report FILE`");
  }
  std::vector<std::string> parts;
  for (const ClientBuild& client : judged_clients(report)) {
    parts.push_back(client_coverage(report, client));
  }
  return join(parts, "\n");
}

}  // namespace rmqconform
