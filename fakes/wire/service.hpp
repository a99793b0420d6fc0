#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/address.hpp"
#include "fakes/wire/grpc.hpp"
#include "fakes/wire/remoting.hpp"

// What a back end (the fake servers, or a real cluster) sees of its clients. Everything runs on the cluster's one
// thread, and writing to a peer or call that has gone does nothing.
namespace rmqconform::wire {

class RemotingPeer {
 public:
  virtual ~RemotingPeer() = default;
  virtual const Address& address() const = 0;
  // A request from the server. The transport picks its opaque, and `on_reply` may never be called.
  virtual void send(Frame request, std::function<void(const Frame&)> on_reply) = 0;
  virtual void close() = 0;
};

// Called at most once, now or later. The transport drops the reply to a oneway request.
using RemotingReply = std::function<void(Frame)>;

// Makes `reply` send its frame as that server would; see as_sent_by().
inline RemotingReply replying_as(ServerVersion server, const Frame& request, RemotingReply reply) {
  if (server == ServerVersion::v5_5) {
    return reply;  // Frames have its form by default.
  }
  return [server, codec = request.codec, reply = std::move(reply)](Frame frame) {
    reply(as_sent_by(server, codec, std::move(frame)));
  };
}

class RemotingService {
 public:
  virtual ~RemotingService() = default;
  // `request` is valid only during the call. A request that we lack is answered with code 3, which marks it as our gap.
  virtual void handle(const Frame& request, const std::shared_ptr<RemotingPeer>& peer, RemotingReply reply) = 0;
  virtual void disconnected(const RemotingPeer& peer) = 0;
};

// One gRPC call. Messages are serialised protobuf, without the five-byte prefix.
class GrpcCall {
 public:
  virtual ~GrpcCall() = default;
  virtual const std::string& method() const = 0;
  virtual const Metadata& metadata() const = 0;
  virtual const Address& address() const = 0;
  virtual std::optional<int64_t> timeout_ms() const = 0;
  virtual bool is_open() const = 0;
  virtual void write(std::string message) = 0;
  virtual void finish(int grpc_status, std::string_view message) = 0;
};

class GrpcService {
 public:
  virtual ~GrpcService() = default;
  // Once for each message from the client: several times only for Telemetry. A method that we lack is finished with
  // status 12 (UNIMPLEMENTED), which marks it as our gap.
  virtual void handle(const std::shared_ptr<GrpcCall>& call, const Bytes& message) = 0;
  // The client ended its side of a Telemetry stream, or any unfinished call was cancelled or lost its connection.
  virtual void ended(GrpcCall& call) = 0;
};

}  // namespace rmqconform::wire
