#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fakes/probe/connection.hpp"
#include "fakes/wire/grpc.hpp"

namespace rmqconform::net {
class Http2;
}

namespace rmqconform::probe {

struct GrpcResult {
  std::string method;
  std::vector<Bytes> messages;
  std::optional<int> grpc_status;
  std::string grpc_message;
  std::optional<uint32_t> reset;  // The HTTP/2 error code, if the server reset the stream.

  // The messages as wire::grpc_to_json gives them; the first one, or null.
  JsonArray replies() const;
  Json reply() const;
  // The code in the first message, such as "OK".
  std::string status() const { return text(member(reply(), "status"), "code"); }
};

// Requests are JSON as wire::grpc_from_json takes it. Throws Failure, and DecodeError at bytes that are no gRPC.
class GrpcClient {
 public:
  explicit GrpcClient(const std::string& address, const Options& options = {});
  ~GrpcClient();
  GrpcClient(const GrpcClient&) = delete;
  GrpcClient& operator=(const GrpcClient&) = delete;

  // Goes with every call, and starts with a client id of this object's own and a deadline of 60 s.
  wire::Metadata metadata;

  GrpcResult call(std::string_view method, const Json& request) { return finish(begin(method, request)); }
  // Sends a call's one request, and returns its stream.
  int32_t begin(std::string_view method, const Json& request);
  int32_t begin_bytes(std::string_view method, std::string_view request);
  // Like begin_bytes(), but the request leaves with the next write, wait or flush().
  int32_t queue_call(std::string_view method, std::string_view request);
  void flush();
  // Waits for the stream's end, and returns the messages that have not been read.
  GrpcResult finish(int32_t stream);

  // For Telemetry. read() gives null once the stream has ended.
  int32_t open(std::string_view method);
  void write(int32_t stream, const Json& message);
  Json read(int32_t stream);
  void half_close(int32_t stream);
  void cancel(int32_t stream);

  // The error code of the server's GOAWAY, if one has been read.
  std::optional<uint32_t> go_away() const { return go_away_; }
  Connection& connection() { return connection_; }

 private:
  struct Call {
    GrpcResult result;
    bool ended = false;
  };
  int32_t start(std::string_view method);
  void queue(int32_t stream, std::string_view message);
  void pump();

  std::string address_;
  bool tls_;
  Connection connection_;
  std::unique_ptr<net::Http2> http2_;
  std::map<int32_t, Call> calls_;
  std::optional<uint32_t> go_away_;
};

// The commonest requests. `client_type` is such as "PRODUCER" or "SIMPLE_CONSUMER", and a producer has no group.
Json settings_command(std::string_view client_type, std::string_view topic, std::string_view group = {});
Json query_route_request(std::string_view topic);
Json send_message_request(std::string_view topic, const std::vector<std::string>& bodies);
Json receive_message_request(std::string_view topic, std::string_view group, int64_t poll_seconds,
                             std::string_view broker = "broker-a");
// Acknowledges every message of a ReceiveMessage result.
Json ack_message_request(std::string_view topic, std::string_view group, const GrpcResult& received);

}  // namespace rmqconform::probe
