#pragma once

#include <deque>
#include <string>

#include "fakes/net/reassembler.hpp"
#include "fakes/probe/connection.hpp"
#include "fakes/wire/remoting.hpp"

namespace rmqconform::probe {

// Throws Failure, and DecodeError at bytes that are no frame.
class RemotingClient {
 public:
  explicit RemotingClient(const std::string& address, const Options& options = {}) : connection_(address, options) {}

  wire::Frame call(wire::Frame request) { return reply_to(send(std::move(request))); }
  // Gives a request a fresh opaque, and returns it. A reply keeps its own.
  int32_t send(wire::Frame frame);
  // Both keep other frames for later.
  wire::Frame reply_to(int32_t opaque);
  wire::Frame next_server_request();
  // The next frame of any kind.
  wire::Frame next();

  Connection& connection() { return connection_; }

 private:
  template <class Wanted>
  wire::Frame first_that(Wanted wanted);

  Connection connection_;
  net::Reassembler frames_{wire::frame_size};
  std::deque<wire::Frame> received_;
  int32_t last_opaque_ = 0;
};

// The commonest requests, as the Java client words them. `properties` are added to a fresh UNIQ_KEY.
wire::Frame route_request(std::string_view topic);
wire::Frame send_request(std::string_view topic, std::string body, int queue = 0, std::string_view properties = {});
// With `hold_ms`, the broker may keep it until a message comes.
wire::Frame pull_request(std::string_view topic, std::string_view group, int64_t offset = 0, int queue = 0,
                         int64_t hold_ms = 0);
wire::Frame consumer_heartbeat(std::string_view client_id, std::string_view group, std::string_view topic);

}  // namespace rmqconform::probe
