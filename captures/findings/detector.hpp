#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "captures/decoding/reader.hpp"
#include "captures/findings/observation.hpp"
#include "captures/findings/spans.hpp"
#include "fakes/account/account_report.hpp"

namespace rmqconform::captures {

// Something that went wrong in a capture. An empty field does not apply.
struct Finding {
  std::string_view kind;  // Set from the table.
  double from_ms = 0;     // Since 1970.
  double to_ms = 0;
  int64_t count = 0;
  // These four have the real names. `text` has those that Context gave.
  std::string node;
  std::string broker;
  std::string topic;
  std::string group;
  std::optional<int64_t> queue;
  std::string text;

  // These narrow down the exchanges behind it.
  std::vector<std::string> ops;
  std::string status;
  double least_latency_ms = 0;
  std::string message_id;
  bool is_popped = false;  // Then a receive names no queue; only its messages do.

  // For a replay.
  double latency_ms = 0;       // Of `slow`: the mean.
  bool was_delivered = false;  // Of `stuck-queue`: the consumer has the message at which its offset stands.
};

// What is known once the whole capture has been read.
struct Context {
  double start_ms = 0;
  double end_ms = 0;
  bool has_all_clients = true;  // False if --client chose one.
  bool has_gaps = false;
  const account::Report& messages;
  // Give a name as a text must show it.
  std::function<std::string(std::string_view)> node;
  std::function<std::string(std::string_view)> name;  // Of a topic or a group, or a text that has some.
  // The node at a server's address. Empty if it is none of RocketMQ's.
  std::function<std::string(const Address&)> node_at;
  std::vector<Finding> earlier;  // From the rows above in the table.

  // How much of this time the node was down, or its clients were still coming back.
  double outage_ms(std::string_view of_node, double from_ms, double to_ms) const;
};

// Looks for one kind of finding, in one pass and in bounded memory. To add one, write a file with a Detector, and give
// it a row in finding_table.cpp.
class Detector {
 public:
  virtual ~Detector() = default;
  // Exchanges come in the order of their requests, except that one that waited very long may come late.
  virtual void add(const Observation& /*seen*/) {}
  virtual void add_connection(const ConnectionEnd& /*ended*/) {}
  virtual std::vector<Finding> findings(const Context& context) const = 0;
};

// All the detectors of the table.
class FindingTable {
 public:
  FindingTable();

  void add(const Observation& seen);
  void add_connection(const ConnectionEnd& ended);
  // Worst first.
  std::vector<Finding> findings(Context context) const;

  // The rule that a finding of this kind breaks, for `capture check`. Empty if the message account has a check for it.
  static std::string_view rule_of(std::string_view kind);

 private:
  std::vector<std::unique_ptr<Detector>> detectors_;
};

std::string duration_text(double milliseconds);  // "0.4 ms", "900 ms" or "5.1 s"

}  // namespace rmqconform::captures
