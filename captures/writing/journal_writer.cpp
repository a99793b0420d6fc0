#include <algorithm>
#include <map>
#include <set>

#include "captures/decoding/http2.hpp"
#include "captures/writing/writer.hpp"
#include "fakes/wire/binary.hpp"

namespace rmqconform::captures {
namespace {

// Writes one connection's gRPC calls as HTTP/2 frames.
class CallWriter {
 public:
  static std::string greeting(Sender sender) {
    std::string out(sender == Sender::client ? http2::preface : "");
    http2::append_frame(out, http2::Type::settings, 0, 0, {});
    return out;
  }

  // The client's headers, if this exchange is the first on its stream.
  std::string start(const Exchange& exchange) {
    std::string out;
    const auto stream = static_cast<uint32_t>(exchange.stream);
    if (!started_.insert(stream).second) {
      return out;
    }
    wire::Metadata headers = {{":method", "POST"},
                              {":scheme", "http"},
                              {":path", wire::grpc_path(exchange.method)},
                              {":authority", exchange.connection->server.to_string()}};
    if (exchange.metadata) {
      std::ranges::copy_if(*exchange.metadata, std::back_inserter(headers),
                           [](const auto& header) { return !header.first.starts_with(':'); });
    }
    if (wire::metadata_value(headers, "content-type").empty()) {
      headers.emplace_back("content-type", "application/grpc");
    }
    append_split(out, http2::Type::headers, 0, stream, client_headers_.write(headers));
    return out;
  }

  std::string request(const Exchange& exchange) {
    std::string out;
    const auto stream = static_cast<uint32_t>(exchange.stream);
    if (exchange.from_server) {
      append_reply(out, stream, exchange.request);
    } else if (!is_telemetry(exchange) || !exchange.request.empty()) {
      append_message(out, stream, exchange.request, is_telemetry(exchange) ? 0 : http2::end_stream);
    }
    return out;
  }

  std::string reply(const Exchange& exchange) {
    std::string out;
    const auto stream = static_cast<uint32_t>(exchange.stream);
    for (const Bytes& message : exchange.replies) {
      append_reply(out, stream, message);
    }
    if (exchange.grpc_status != 0 || !is_telemetry(exchange) || exchange.replies.empty()) {
      wire::Metadata trailers = answering_.erase(stream) == 0 ? reply_headers() : wire::Metadata();
      trailers.emplace_back("grpc-status", std::to_string(exchange.grpc_status));
      append_split(out, http2::Type::headers, http2::end_stream, stream, server_headers_.write(trailers));
    }
    return out;
  }

  static std::string reset(const Exchange& exchange) {
    constexpr uint32_t internal_error = 2;
    constexpr uint32_t cancel = 8;
    std::string code;
    wire::append(code, exchange.outcome == Outcome::cancelled ? cancel : internal_error);
    std::string out;
    http2::append_frame(out, http2::Type::reset, 0, static_cast<uint32_t>(exchange.stream), code);
    return out;
  }

 private:
  static bool is_telemetry(const Exchange& exchange) { return exchange.method == "Telemetry"; }
  static wire::Metadata reply_headers() { return {{":status", "200"}, {"content-type", "application/grpc"}}; }

  static void append_split(std::string& out, http2::Type type, uint8_t ending, uint32_t stream, std::string_view rest) {
    const bool headers = type == http2::Type::headers;
    for (bool first = true; !rest.empty(); first = false) {
      const std::string_view part = rest.substr(0, http2::usual_largest_payload);
      rest.remove_prefix(part.size());
      const unsigned flags =
          ((headers ? first : rest.empty()) ? ending : 0U) | (headers && rest.empty() ? http2::end_headers : 0U);
      http2::append_frame(out, headers && !first ? http2::Type::continuation : type, static_cast<uint8_t>(flags),
                          stream, part);
    }
  }

  static void append_message(std::string& out, uint32_t stream, const Bytes& message, uint8_t ending) {
    std::string framed;
    wire::append_grpc_message(framed, message.view());
    append_split(out, http2::Type::data, ending, stream, framed);
  }

  void append_reply(std::string& out, uint32_t stream, const Bytes& message) {
    if (answering_.insert(stream).second) {
      append_split(out, http2::Type::headers, 0, stream, server_headers_.write(reply_headers()));
    }
    append_message(out, stream, message, 0);
  }

  http2::HeaderWriter client_headers_;
  http2::HeaderWriter server_headers_;
  std::set<uint32_t> started_;
  std::set<uint32_t> answering_;
};

class JournalWriter {
 public:
  explicit JournalWriter(std::string& file) : tcp_([&file](std::string_view bytes) { file += bytes; }) {}

  void write(const std::vector<Exchange>& exchanges) {
    std::vector<Moment> moments;
    for (const Exchange& exchange : exchanges) {
      if (exchange.connection) {
        moments.push_back({exchange.seq, false, &exchange});
        if (exchange.outcome != Outcome::open && exchange.outcome != Outcome::oneway) {
          moments.push_back({std::max(exchange.seq, exchange.reply_seq), true, &exchange});
        }
      }
    }
    std::ranges::stable_sort(moments, {}, &Moment::place);
    for (const Moment& moment : moments) {
      ++connections_[moment.exchange->connection->id].moments_left;
    }
    for (const Moment& moment : moments) {
      write(moment);
    }
  }

 private:
  struct Moment {
    uint64_t place;
    bool is_end;
    const Exchange* exchange;
  };
  struct Written {
    size_t moments_left = 0;
    bool closed = false;
    std::optional<TcpWriter::Conversation> tcp;
    std::optional<CallWriter> calls;
  };

  void write(const Moment& moment) {
    const Exchange& exchange = *moment.exchange;
    const Connection& connection = *exchange.connection;
    Written& written = connections_[connection.id];
    const int64_t time_us = moment.is_end ? std::max(exchange.time_us, exchange.reply_time_us) : exchange.time_us;
    const auto send = [&](Sender sender, std::string_view bytes) { tcp_.write(*written.tcp, sender, bytes, time_us); };
    if (!written.tcp) {
      written.tcp = tcp_.open(connection.client, connection.server, time_us);
    }
    if (exchange.protocol == wire::Protocol::grpc && !written.calls) {
      written.calls.emplace();
      send(Sender::client, CallWriter::greeting(Sender::client));
      send(Sender::server, CallWriter::greeting(Sender::server));
    }
    const Sender asker = exchange.from_server ? Sender::server : Sender::client;
    // An exchange that ended in any other way may hold a reply that was never sent.
    const bool answered = exchange.outcome == Outcome::answered;
    if (!written.calls) {
      if (!moment.is_end) {
        send(asker, exchange.request.view());
      } else if (answered && !exchange.replies.empty()) {
        send(exchange.from_server ? Sender::client : Sender::server, exchange.replies.front().view());
      }
    } else if (!moment.is_end) {
      send(Sender::client, written.calls->start(exchange));
      send(asker, written.calls->request(exchange));
    } else if (answered) {
      send(Sender::server, written.calls->reply(exchange));
    } else if (exchange.outcome == Outcome::reset || exchange.outcome == Outcome::cancelled) {
      send(exchange.outcome == Outcome::reset ? Sender::server : Sender::client, CallWriter::reset(exchange));
    }
    written.closed = written.closed || exchange.outcome == Outcome::closed;
    if (--written.moments_left == 0 && written.closed) {
      tcp_.close(*written.tcp, Sender::server, time_us);
    }
  }

  TcpWriter tcp_;
  std::map<uint64_t, Written> connections_;
};

}  // namespace

std::string write_capture(const std::vector<Exchange>& exchanges) {
  std::string file;
  JournalWriter(file).write(exchanges);
  return file;
}

}  // namespace rmqconform::captures
