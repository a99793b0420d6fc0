#include "captures/decoding/exchange_tracker.hpp"

#include "base/text.hpp"

namespace rmqconform::captures {
namespace {

constexpr size_t most_open_bytes = size_t{48} << 20U;
// Finished exchanges wait for earlier ones, such as long polls, for the route that names their broker, and for
// the heartbeat that names their client.
constexpr size_t most_finished_bytes = size_t{16} << 20U;
constexpr int64_t longest_wait_us = 60'000'000;
constexpr size_t entry_overhead_bytes = 512;
constexpr size_t piece_overhead_bytes = 112;

size_t weight_of(const Exchange& exchange) {
  size_t bytes = entry_overhead_bytes + exchange.request.size();
  if (exchange.metadata) {
    for (const auto& [name, value] : *exchange.metadata) {
      bytes += piece_overhead_bytes + name.size() + value.size();
    }
  }
  return bytes;
}

}  // namespace

Bytes copy_of(std::string_view bytes) {
  // NOLINTNEXTLINE(*-avoid-c-arrays): only this form puts the count and the bytes in one block.
  auto copy = std::make_shared_for_overwrite<char[]>(bytes.size());
  const std::string_view view(copy.get(), bytes.copy(copy.get(), bytes.size()));
  return {std::move(copy), view};
}

void TrackedConnection::orient(Side side_of_client) {
  client_side = side_of_client;
  client = ends.at(side_of_client);
  server = ends.at(1 - side_of_client);
}

void ExchangeTracker::lose_bytes(TrackedConnection& connection) {
  connection.whole = false;
  connection.last_loss = last_seq_;
}

void ExchangeTracker::name_client(TrackedConnection& connection, std::string_view id) {
  if (connection.client_id.empty() && !id.empty()) {
    connection.client_id = id;
    names_.add_client(id, connection.client);
    number("host", connection.client.host);
    number("client", connection.client_id);
  }
}

void ExchangeTracker::number(const std::string& kind, const std::string& real) {
  constexpr size_t most_stand_ins = 65536;
  std::set<std::string>& known = numbered_[kind];
  if (known.size() < most_stand_ins && known.insert(real).second) {
    const StandIn made{real, kind + "-" + std::to_string(known.size())};
    if (made.stand_in == options_.client && !known.contains(options_.client)) {
      chosen_client_ = real;
    }
    if (options_.on_stand_in) {
      options_.on_stand_in(made);
    }
  }
}

void ExchangeTracker::begin(const std::shared_ptr<TrackedConnection>& connection, uint64_t call, Exchange exchange) {
  if (!std::exchange(connection->speaks_rocketmq, true)) {
    connection->id = ++summary_.connections;
    number("host", connection->client.host);
  }
  exchange.seq = ++last_seq_;
  exchange.time_us = clock_.now_us();
  exchange.connection = connection;
  const size_t bytes = weight_of(exchange);
  if (exchange.outcome != Outcome::open) {
    exchange.reply_seq = exchange.seq;
    hold({std::move(exchange), connection, bytes});
    return;
  }
  finish(*connection, call, Outcome::open);  // An id that is used again ends the wait for its first reply.
  open_by_seq_.emplace_hint(open_by_seq_.end(), exchange.seq, Key(connection->id, call));
  open_.emplace(Key(connection->id, call), Entry{std::move(exchange), connection, bytes});
  open_bytes_ += bytes;
  limit_open();
}

Exchange* ExchangeTracker::find(const TrackedConnection& connection, uint64_t call) {
  const auto found = open_.find({connection.id, call});
  return found != open_.end() ? &found->second.exchange : nullptr;
}

void ExchangeTracker::add_reply(const TrackedConnection& connection, uint64_t call, Bytes reply) {
  if (const auto found = open_.find({connection.id, call}); found != open_.end()) {
    found->second.bytes += reply.size() + piece_overhead_bytes;
    open_bytes_ += reply.size() + piece_overhead_bytes;
    found->second.exchange.replies.push_back(std::move(reply));
    limit_open();
  }
}

void ExchangeTracker::finish(const TrackedConnection& connection, uint64_t call, Outcome outcome) {
  if (const auto found = open_.find({connection.id, call}); found != open_.end()) {
    finish(found, outcome);
  }
}

void ExchangeTracker::end_connection(const TrackedConnection& connection, bool closed) {
  summary_.partial_connections += connection.speaks_rocketmq && !connection.whole ? 1 : 0;
  for (auto open = open_.lower_bound({connection.id, 0}); open != open_.end() && open->first.first == connection.id;) {
    Exchange& exchange = open->second.exchange;
    const bool unsure = exchange.seq <= connection.last_loss || exchange.request_cut;
    if (unsure) {
      exchange.note = "the reply may be among the bytes that the capture lacks";
    }
    finish(open++, closed && !unsure ? Outcome::closed : Outcome::open);
  }
}

void ExchangeTracker::flush() {
  while (!finished_.empty()) {
    emit_first();
  }
  summary_.clients = names_.clients();
  summary_.nodes = names_.nodes();
}

void ExchangeTracker::finish(OpenEntries::iterator open, Outcome outcome) {
  Entry entry = std::move(open_.extract(open).mapped());
  open_by_seq_.erase(entry.exchange.seq);
  open_bytes_ -= entry.bytes;
  entry.exchange.outcome = outcome;
  if (outcome != Outcome::open) {
    entry.exchange.reply_seq = ++last_seq_;
  }
  entry.exchange.reply_time_us = clock_.now_us();
  hold(std::move(entry));
}

void ExchangeTracker::limit_open() {
  while (open_bytes_ > most_open_bytes) {
    const auto oldest = open_.find(open_by_seq_.begin()->second);
    oldest->second.exchange.note = "too many requests were open to wait for this one's reply";
    oldest->second.connection->whole = false;
    skipped().add_one(Skip::forgotten_requests);
    finish(oldest, Outcome::open);
  }
}

void ExchangeTracker::hold(Entry entry) {
  const auto first_is_due = [&] {
    const auto& [first, connection, bytes] = finished_.begin()->second;
    if (!open_by_seq_.empty() && open_by_seq_.begin()->first < first.seq) {
      return false;
    }
    update_name(*connection);
    return (connection->has_settled_name && options_.client.empty()) ||
           clock_.now_us() - first.time_us > longest_wait_us;
  };
  finished_bytes_ += entry.bytes;
  const uint64_t seq = entry.exchange.seq;
  finished_.emplace_hint(finished_.end(), seq, std::move(entry));
  while (!finished_.empty() && (finished_bytes_ > most_finished_bytes || first_is_due())) {
    emit_first();
  }
}

void ExchangeTracker::update_name(TrackedConnection& connection) const {
  if (std::exchange(connection.names_version, names_.version()) != names_.version()) {
    connection.node = names_.name_of(connection.server);
    connection.has_settled_name = names_.is_settled(connection.server);
  }
}

void ExchangeTracker::emit_first() {
  Entry entry = std::move(finished_.extract(finished_.begin()).mapped());
  finished_bytes_ -= entry.bytes;
  ++summary_.exchanges;
  update_name(*entry.connection);
  if (is_chosen(*entry.connection) && options_.times.includes(entry.exchange, summary_.start_us)) {
    sink_(std::move(entry.exchange));
  }
}

bool ExchangeTracker::is_chosen(const TrackedConnection& connection) const {
  const std::string& wanted = chosen_client_;
  if (wanted.empty() || wanted == connection.client.host || wanted == connection.client.to_string()) {
    return true;
  }
  if (connection.client_id.empty()) {
    return connection.node.starts_with("nameserver") && names_.host_has_client(connection.client.host, wanted);
  }
  return wanted == connection.client_id || glob_matches(wanted, connection.client_id);
}

}  // namespace rmqconform::captures
