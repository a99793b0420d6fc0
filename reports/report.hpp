#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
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

// What a failure costs the client's users, worst first.
enum class Harm : uint8_t { loss, false_success, crash, hang, disorder, duplicate, refused, leak, minor };
inline constexpr std::array all_harms = {Harm::loss,      Harm::false_success, Harm::crash, Harm::hang, Harm::disorder,
                                         Harm::duplicate, Harm::refused,       Harm::leak,  Harm::minor};
std::string_view name_of(Harm harm);  // "false-success"
std::optional<Harm> harm_named(std::string_view name);

struct CheckResult {
  std::string name;
  Verdict verdict = Verdict::pass;  // `unsupported` when the evidence that it needs is absent.
  std::string expected;
  std::string saw;
  int64_t judged = 0;                       // How many cases it looked at.
  std::vector<uint64_t> evidence;           // The `seq` of the entries that it blames.
  std::vector<std::string> parts;           // Of a leak: what is left behind.
  std::vector<std::string> possible_parts;  // Another run may have these among its `parts`.
  std::string known_cause;                  // From the known-failure list.
  std::string known_link;
  std::optional<Harm> harm;  // If absent, the scenario's.
  // Our own list says that the published client fails this check. On a check that passes, the bug has been fixed.
  std::string published_cause;
  std::string published_link;
};

// One line of the story around a failure: an exchange, or something that the application did or saw.
struct TraceEntry {
  uint64_t seq = 0;
  double time_ms = 0;  // Since the scenario began.
  std::string from;    // "application", "client", "harness" or a node's name.
  std::string to;
  std::string request;          // "send Orders broker-a/2"
  std::string reply;            // "FLUSH_DISK_TIMEOUT (10)"; empty if there was none.
  std::string fault;            // What the fault rules did to it: "answered SYSTEM_BUSY".
  bool oneway = false;          // The request asks for no reply.
  int64_t left_out_before = 0;  // How many records between the previous entry and this one are not in the trace.
};

struct ClientBuild {
  std::string name;
  std::string version;
  std::string content_hash;  // "sha256:..."; empty when we did not build the driver.
  std::vector<std::string> capabilities;
  std::string published_version;  // The version that the checks' `published_cause` is about.
  // Only among the `clients` of a merged report whose parts differ in these.
  std::string with;  // The second client's "name@version".
  std::string server;
};

struct MessageExample {
  std::string kind;  // The name of one of the counts in MessageTotals, such as "never_stored".
  std::string text;
  std::string message_id;
  std::string topic;
  std::string group;
};

// What became of the messages.
struct MessageTotals {
  int64_t attempted = 0;
  int64_t stored = 0;
  int64_t never_stored = 0;
  int64_t stored_twice = 0;
  int64_t skipped = 0;
  int64_t dead_lettered = 0;
  int64_t waiting = 0;
  std::vector<MessageExample> examples;

  // Takes the other's examples only while there are fewer than five of their kind.
  MessageTotals& operator+=(const MessageTotals& other);
};

// How often an operation of the client met a kind of fault.
struct CoverageCount {
  std::string op;
  std::string fault;  // Such as "status SYSTEM_BUSY", "drop" or "delay". Empty for traffic with no fault.
  int64_t count = 0;
};

struct FaultSummary {
  std::string id;
  std::string text;  // The rule in words.
  int64_t hits = 0;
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
  std::optional<Harm> harm;
  std::optional<MessageTotals> messages;
  std::map<Verdict, int64_t> repeats;  // Under --repeat, how many runs had each verdict.
  std::vector<CoverageCount> coverage;
  std::vector<FaultSummary> faults;
};

struct Shard {
  int index = 1;
  int count = 1;
  std::string selection_hash;  // Of all the scenarios that were shared out, so that merge can tell runs apart.
};

struct Report {
  std::string command = "run";  // Or "explore", "exec", "capture check" or "merge".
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
  std::vector<std::string> warnings;  // About the run as a whole, such as unread traffic.
  bool strict = false;                // Any warning exits 1.
  std::string server;                 // "5.5" or "4.9"; empty if not recorded.
  std::optional<ClientBuild> with;    // The second client of `run --client A --with B`.
};

// Whether it comes from `exec` or `capture check`, which have one result for all the traffic.
bool is_traffic_report(const Report& report);
// The sum over the scenarios; nothing if none has a message account.
std::optional<MessageTotals> message_totals(const Report& report);

// `fail` on any failure; else `error` on any error, or if nothing was judged; else `warn` on a warning of the run; else
// `pass`. A `warn` result counts as a warning of the run if the report is strict, or is a traffic report.
Verdict overall_verdict(const Report& report);
int exit_status(const Report& report);

Json to_json(const Report& report);
// Throws ValueError.
Report report_from_json(const Json& value);
// Throws a UserError that names the file, the line and the cause.
Report read_report(const std::filesystem::path& path);

}  // namespace rmqconform
