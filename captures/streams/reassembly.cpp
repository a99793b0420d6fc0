#include "captures/streams/reassembly.hpp"

#include <algorithm>
#include <list>

namespace rmqconform::captures {
namespace {

constexpr size_t most_open_connections = 16384;
constexpr size_t most_closed_connections = 16384;
// A sequence number further off than this belongs to another connection between the same ports.
constexpr int64_t furthest_jump = int64_t{1} << 28U;

struct Direction {
  std::optional<uint32_t> next;  // Unknown until its first segment.
  uint32_t first = 0;
  // The first and the last of the other side's acknowledgements, while this side has sent nothing that was captured.
  std::optional<std::pair<uint32_t, uint32_t>> unseen;
  bool finished = false;
};

struct TcpConnection : TcpLifetime {
  bool closed = false;  // It is remembered for a while, so that late retransmissions start nothing new.
  std::array<Direction, 2> directions;
  std::unique_ptr<ByteSink> sink;  // Made for the first byte.

  Side side_of(const Segment& segment) const { return segment.flow == flow ? 0 : 1; }
  void start(Side side, uint32_t seq) {
    if (Direction& direction = directions.at(side); !direction.next) {
      direction = {.next = seq, .first = seq};
    }
  }
  void note(Side side, const Segment& segment) {
    if (!accepted_us && side == 1 && !segment.has(tcp_flag::rst)) {
      accepted_us = segment.time_us;
    }
    if (!ended_by) {
      end_us = segment.time_us;
      was_reset = segment.has(tcp_flag::rst);
      ended_by = segment.has(tcp_flag::fin | tcp_flag::rst) ? std::optional(side) : std::nullopt;
    }
    if (Direction& other = directions.at(1 - side); !other.next && segment.has(tcp_flag::ack)) {
      other.unseen = {other.unseen ? other.unseen->first : segment.ack, segment.ack};
    }
  }
};

class Reassembler {
 public:
  Reassembler(SegmentQueue& segments, const OpenSink& open_sink, const LifetimeSink& on_end, Skipped& skipped)
      : segments_(segments), open_sink_(open_sink), on_end_(on_end), skipped_(skipped) {}

  void run() {
    while (const Segment* segment = segments_.next()) {
      if (const auto connection = connection_of(*segment); connection != open_.end()) {
        accept(connection, *segment);
      }
    }
    while (!open_.empty()) {
      forget(open_.begin());
    }
  }

 private:
  using Connections = std::list<TcpConnection>;

  static bool starts_another(const TcpConnection& connection, const Segment& segment) {
    const Direction& direction = connection.directions.at(connection.side_of(segment));
    if (!direction.next) {
      return connection.closed && segment.has(tcp_flag::syn);
    }
    if (segment.has(tcp_flag::syn)) {
      return segment.seq + 1 != direction.first;
    }
    return !segment.payload.empty() && std::abs(seq_distance(*direction.next, segment.seq)) > furthest_jump;
  }

  Connections::iterator connection_of(const Segment& segment) {
    if (const auto found = by_flow_.find(segment.flow.connection()); found != by_flow_.end()) {
      const auto connection = found->second;
      if (!starts_another(*connection, segment)) {
        Connections& list = connection->closed ? closed_ : open_;
        list.splice(list.end(), list, connection);
        return connection;
      }
      forget(connection);
    }
    if (segment.payload.empty() && segment.cut_bytes == 0 && !segment.has(tcp_flag::syn)) {
      return open_.end();
    }
    if (open_.size() == most_open_connections) {
      if (open_.front().sink) {
        skipped_.add_one(Skip::forgotten_connections);
      }
      forget(open_.begin());
    }
    const bool from_server = segment.has(tcp_flag::syn) && segment.has(tcp_flag::ack);
    open_.push_back({{.flow = from_server ? segment.flow.reversed() : segment.flow,
                      .from_start = segment.has(tcp_flag::syn),
                      .start_us = segment.time_us}});
    return by_flow_[segment.flow.connection()] = std::prev(open_.end());
  }

  void accept(Connections::iterator connection, const Segment& segment) {
    const Side side = connection->side_of(segment);
    if (connection->closed) {
      count_repeat(segment);
      return;
    }
    connection->note(side, segment);
    if (!segment.has(tcp_flag::rst)) {
      connection->start(side, segment.seq + (segment.has(tcp_flag::syn) ? 1 : 0));
      if (connection->from_start && segment.has(tcp_flag::ack)) {
        connection->start(1 - side, segment.ack);
      }
    }
    // What came before a segment in its own direction, and what it acknowledges, both happened before it.
    catch_up(*connection, side, segment.seq, true);
    if (segment.has(tcp_flag::ack)) {
      catch_up(*connection, 1 - side, segment.ack, true);
    }
    if (!segment.has(tcp_flag::rst)) {
      deliver(*connection, side, segment);
    }
    if (segment.has(tcp_flag::rst) || std::ranges::all_of(connection->directions, &Direction::finished)) {
      close(connection);
    }
  }

  void catch_up(TcpConnection& connection, Side side, uint32_t target, bool follow_acks) {
    Direction& direction = connection.directions.at(side);
    const auto behind = [&] {
      const int64_t distance = direction.next && !direction.finished ? seq_distance(*direction.next, target) : 0;
      return distance > 0 && distance <= furthest_jump;
    };
    while (behind()) {
      segments_.keep_current();
      uint32_t resume = target;
      const Flow flow = side == 0 ? connection.flow : connection.flow.reversed();
      if (const Segment* early = segments_.take_early(flow, *direction.next, resume)) {
        if (follow_acks && early->has(tcp_flag::ack)) {
          catch_up(connection, 1 - side, early->ack, false);
        }
        deliver(connection, side, *early);
      } else {
        lose(connection, side, resume - *direction.next, Skip::missing_bytes);
      }
    }
  }

  // The segment starts at or before the next byte due, unless it is a stray with no data.
  void deliver(TcpConnection& connection, Side side, const Segment& segment) {
    Direction& direction = connection.directions.at(side);
    const int64_t seen = seq_distance(segment.seq + (segment.has(tcp_flag::syn) ? 1 : 0), *direction.next);
    const auto captured = static_cast<int64_t>(segment.payload.size());
    const int64_t size = captured + segment.cut_bytes;
    if (seen < 0 || direction.finished || seen > size || (seen == size && !segment.has(tcp_flag::fin))) {
      count_repeat(segment);
      return;
    }
    if (seen < captured) {
      sink_of(connection).bytes(side, segment.payload.substr(static_cast<size_t>(seen)));
      *direction.next += static_cast<uint32_t>(captured - seen);
    }
    if (const int64_t cut = size - std::max(seen, captured); cut > 0) {
      lose(connection, side, static_cast<uint32_t>(cut), Skip::snapped_bytes);
    }
    direction.finished = segment.has(tcp_flag::fin);
  }

  void count_repeat(const Segment& segment) {
    if (!segment.payload.empty()) {
      skipped_.add_one(Skip::repeated_packets);
    }
  }

  void lose(TcpConnection& connection, Side side, uint32_t size, Skip reason) {
    sink_of(connection).hole(side, size, reason);
    *connection.directions.at(side).next += size;
  }

  ByteSink& sink_of(TcpConnection& connection) {
    if (!connection.sink) {
      connection.sink = open_sink_(connection.flow, connection.from_start);
    }
    return *connection.sink;
  }

  void end(TcpConnection& connection, bool closed) {
    connection.carried_data = connection.sink != nullptr;
    if (const auto sink = std::move(connection.sink)) {
      for (const Side side : {0, 1}) {
        // A capture of one direction, as some mirrors make.
        const auto [first, last] = connection.directions.at(side).unseen.value_or(std::pair(0U, 0U));
        if (const int64_t size = seq_distance(first, last); size > 1) {
          sink->hole(side, static_cast<size_t>(size), Skip::missing_bytes);
        }
      }
      sink->end(closed);
    }
    on_end_(connection);
  }

  void close(Connections::iterator connection) {
    end(*connection, true);
    connection->closed = true;
    closed_.splice(closed_.end(), open_, connection);
    if (closed_.size() > most_closed_connections) {
      forget(closed_.begin());
    }
  }

  void forget(Connections::iterator connection) {
    if (!connection->closed) {
      end(*connection, std::ranges::any_of(connection->directions, &Direction::finished));
    }
    by_flow_.erase(connection->flow.connection());
    (connection->closed ? closed_ : open_).erase(connection);
  }

  SegmentQueue& segments_;
  const OpenSink& open_sink_;
  const LifetimeSink& on_end_;
  Skipped& skipped_;
  Connections open_;  // Both lists have the longest idle first.
  Connections closed_;
  std::map<Flow, Connections::iterator> by_flow_;
};

}  // namespace

void reassemble(SegmentQueue& segments, const OpenSink& open_sink, const LifetimeSink& on_end, Skipped& skipped) {
  Reassembler(segments, open_sink, on_end, skipped).run();
}

}  // namespace rmqconform::captures
