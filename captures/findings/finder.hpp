#pragma once

#include "captures/analysis/capture_visitor.hpp"
#include "captures/findings/detector.hpp"

namespace rmqconform::captures {

// Runs every detector over a capture.
class Finder {
 public:
  // A server's name may show up late in a capture. This keeps the first name in `fields`, for all who read them later.
  Observation add(const Exchange& exchange, Json& fields);
  void add_connection(const ConnectionEnd& ended) { table_.add_connection(ended); }

  // Worst first. `redactor` hides the names in each text, and the other fields stay real.
  std::vector<Finding> findings(const ReadSummary& read, const ReadOptions& options, const account::Report& messages,
                                Redactor& redactor) const;

  // With the names that the redactor gives in exchanges.
  Finding redacted(Finding finding, Redactor& redactor) const;

  std::string last_name(std::string_view first_name) const;
  // All the names that exchanges have for this node.
  std::vector<std::string> names_of(const std::string& last_name) const;

 private:
  void keep_first_name(const Connection& connection, Json& fields);

  FindingTable table_;
  KeyedTable<std::string, std::string, uint16_t> names_by_address_;
  std::map<std::string, std::string, std::less<>> first_names_;  // By the last.
};

}  // namespace rmqconform::captures
