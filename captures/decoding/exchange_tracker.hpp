#pragma once

#include <map>
#include <memory>
#include <optional>

#include "captures/decoding/peer_names.hpp"
#include "captures/decoding/reader.hpp"
#include "captures/streams/reassembly.hpp"

namespace rmqconform::captures {

// A connection while it is being read. Exchanges share it, and see what is learned later.
struct TrackedConnection : Connection {
  std::array<Address, 2> ends;
  std::optional<Side> client_side;
  std::string client_id;
  bool speaks_rocketmq = false;
  bool has_settled_name = false;
  uint64_t names_version = 0;        // When `node` was looked up.
  bool calls_other_service = false;  // Over HTTP/2.
  Skipped skipped;                   // It counts at the end, when it is known whose the connection is.
  uint64_t last_loss = 0;            // The last place in the order that came before lost bytes.

  void orient(Side side_of_client);
};

// A copy that takes one allocation.
Bytes copy_of(std::string_view bytes);

// Gives exchanges their places and times, keeps the open ones, and hands on the finished.
class ExchangeTracker {
 public:
  ExchangeTracker(const SegmentQueue& clock, const ReadOptions& options, const ExchangeSink& sink, ReadSummary& summary)
      : clock_(clock), options_(options), sink_(sink), summary_(summary), chosen_client_(options.client) {}

  PeerNames& names() { return names_; }
  Skipped& skipped() { return summary_.skipped; }

  void lose_bytes(TrackedConnection& connection);
  void name_client(TrackedConnection& connection, std::string_view id);

  // `call` tells the connection's open exchanges apart. An exchange that is not open is finished at once.
  void begin(const std::shared_ptr<TrackedConnection>& connection, uint64_t call, Exchange exchange);
  // Null if it is not open.
  Exchange* find(const TrackedConnection& connection, uint64_t call);
  void add_reply(const TrackedConnection& connection, uint64_t call, Bytes reply);
  void finish(const TrackedConnection& connection, uint64_t call, Outcome outcome);
  void end_connection(const TrackedConnection& connection, bool closed);
  void flush();

 private:
  struct Entry {
    Exchange exchange;
    std::shared_ptr<TrackedConnection> connection;
    size_t bytes = 0;
  };
  using Key = std::pair<uint64_t, uint64_t>;  // The connection and the call.
  using OpenEntries = std::map<Key, Entry>;

  void finish(OpenEntries::iterator open, Outcome outcome);
  void hold(Entry entry);
  void update_name(TrackedConnection& connection) const;
  void emit_first();
  void limit_open();
  void number(const std::string& kind, const std::string& real);
  bool is_chosen(const TrackedConnection& connection) const;

  const SegmentQueue& clock_;
  const ReadOptions& options_;
  const ExchangeSink& sink_;
  ReadSummary& summary_;
  std::string chosen_client_;  // What ReadOptions::client stands for.
  std::map<std::string, std::set<std::string>> numbered_;
  PeerNames names_;
  OpenEntries open_;
  std::map<uint64_t, Key> open_by_seq_;
  std::map<uint64_t, Entry> finished_;
  size_t open_bytes_ = 0;
  size_t finished_bytes_ = 0;
  uint64_t last_seq_ = 0;
};

}  // namespace rmqconform::captures
