#pragma once

#include "captures/findings/finder.hpp"
#include "fakes/account/message_account.hpp"

namespace rmqconform::captures {

// The tables and the charts of a summary. Each function that takes a Redactor gives one key of the summary's JSON.
class TrafficStatistics {
 public:
  void add(const Observation& seen, const Connection& connection);
  // Notes each group's lag, if enough time and traffic have passed since the last note.
  void sample_lag(double time_ms, const MessageAccount& account, bool is_last = false);

  JsonArray clients(Redactor& redactor) const;
  JsonArray operations(const Finder& names, Redactor& redactor) const;
  JsonObject charts(double from_ms, double to_ms, const Finder& names, Redactor& redactor) const;

 private:
  struct Operation {
    int64_t count = 0;
    int64_t errors = 0;
    Histogram latencies;
  };

  void add_client(const Observation& seen, const Connection& connection);

  // By host, id, protocol, language and version. The id is empty for requests that name none.
  KeyedTable<bool, std::string, std::string, std::string, std::string, std::string> clients_;
  KeyedTable<bool, uint64_t, bool> known_connections_;
  KeyedTable<Operation, std::string, std::string> operations_;
  Spans sent_;
  Spans delivered_;
  Spans errors_;
  KeyedTable<Spans, std::string> latencies_;
  std::map<std::string, Spans> lags_;
  double next_sample_ms_ = 0;
  size_t exchanges_until_sample_ = 0;
};

// The `groups` of a summary's JSON, with the largest lag first.
JsonArray lag_by_group(const std::vector<account::QueueProgress>& queues, const Finder& names, Redactor& redactor);

}  // namespace rmqconform::captures
