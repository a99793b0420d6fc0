#pragma once

#include "captures/summary/traffic_statistics.hpp"

// What `capture summary` says. docs/reference/captures.md lists the keys of its JSON.
namespace rmqconform::captures {

class CaptureSummary final : public CaptureVisitor {
 public:
  // Reads the capture. The baseline is that of all of it; `options.times` only chooses among the findings.
  CaptureSummary(const CaptureSource& source, ReadOptions options, Redactor& redactor);

  const ReadSummary& read() const { return read_; }
  uint64_t chosen() const { return chosen_; }
  std::vector<Finding> findings(Redactor& redactor) const;

  // `decode` is the start of each finding's command, with the files.
  Json to_json(Redactor& redactor, const std::string& decode) const;
  JsonObject charts(Redactor& redactor) const;

 private:
  void add(const Exchange& exchange, Json& fields) override;
  void add_connection(const ConnectionEnd& ended) override { finder_.add_connection(ended); }
  std::string filter_for(const Finding& finding, Redactor& redactor) const;
  double start_ms() const { return static_cast<double>(read_.start_us) / 1000; }
  double end_ms() const { return static_cast<double>(read_.end_us) / 1000; }

  ReadOptions options_;
  Finder finder_;
  MessageAccount account_{{.whole = false}};
  TrafficStatistics statistics_;
  uint64_t chosen_ = 0;
  ReadSummary read_;
  account::Report messages_;
};

// Whether some of the finding's time lies in the range.
bool is_in_range(const Finding& finding, const TimeRange& times, const ReadSummary& read);

// Both take what to_json() gave. The text is safe for a terminal. Unless `whole`, it fits one screen.
std::string summary_text(const Json& summary, bool whole);
std::string summary_page(Json summary, JsonObject charts);

}  // namespace rmqconform::captures
