#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace rmqconform {

enum class Verdict : uint8_t { pass, fail, warn, unsupported, known_failure, error };
inline constexpr std::array all_verdicts = {Verdict::pass,        Verdict::fail,          Verdict::warn,
                                            Verdict::unsupported, Verdict::known_failure, Verdict::error};
std::string_view name_of(Verdict verdict);
// Higher is worse.
int severity(Verdict verdict);
// Whether the verdict says something about the client.
bool is_judged(Verdict verdict);
// A failure, a warning or a known failure.
bool is_broken(Verdict verdict);

struct CheckResult {
  std::string name;
  Verdict verdict = Verdict::pass;  // `unsupported` when the evidence that it needs is absent.
  std::string expected;
  std::string saw;
  int64_t judged = 0;              // How many cases it looked at.
  std::vector<uint64_t> evidence;  // The `seq` of the entries that it blames.
  std::string known_cause;         // From the known-failure list.
};

// One line of the story around a failure: an exchange, or something that the application did or saw.
struct TraceEntry {
  uint64_t seq = 0;
  double time_ms = 0;  // Since the scenario began.
  std::string from;    // "application", "client", "harness" or a node's name.
  std::string to;
  std::string request;  // "send Orders broker-a/2"
  std::string reply;    // "FLUSH_DISK_TIMEOUT (10)"; empty if there was none.
  std::string fault;    // Ids of the rules that acted on it.
};

struct ClientBuild {
  std::string name;
  std::string version;
  std::string content_hash;  // "sha256:..."; empty when we did not build the driver.
  std::vector<std::string> capabilities;
};

struct ScenarioResult {
  std::string id;
  std::string client;  // Set in a merged report of several clients: the "name@version" of one of `clients`.
  std::string title;
  std::string level;
  std::string basis;
  std::vector<std::string> source;
  Verdict verdict = Verdict::error;
  std::string reason;  // Why it is unsupported or an error, or fails without a failed check.
  int64_t duration_ms = 0;
  std::string reproduce;
  std::vector<CheckResult> checks;
  std::vector<TraceEntry> trace;  // Empty for a pass.
  std::string log;                // The end of the driver's output, after a crash or a hang.
};

struct Shard {
  int index = 1;
  int count = 1;
  std::string selection_hash;  // Of all the scenarios that were shared out, so that merge can tell runs apart.
};

struct Report {
  std::string command = "run";  // Or "exec", "capture check" or "merge".
  std::string tool_version;
  ClientBuild client;
  std::vector<ClientBuild> clients;  // Those merged, or those seen by exec or in a capture.
  uint64_t seed = 0;
  std::string started_at;  // RFC 3339, UTC.
  int64_t duration_ms = 0;
  std::optional<Shard> shard;
  std::vector<ScenarioResult> scenarios;
  std::vector<std::string> left_in_slow_tier;
  std::vector<std::string> failures;  // Fail the run as a whole: a stale known failure, a missing required capability.
  std::vector<std::string> errors;    // Keep the run from being judged whole, such as an interruption.
};

// `fail` on any failure; else `error` on any error, or if nothing was judged; else `pass`.
Verdict overall_verdict(const Report& report);
int exit_status(const Report& report);

Json to_json(const Report& report);
// Throws ValueError.
Report report_from_json(const Json& value);
// Throws a UserError that names the file, the line and the cause.
Report read_report(const std::filesystem::path& path);

}  // namespace rmqconform
