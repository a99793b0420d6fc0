#pragma once

#include <cstdint>
#include <functional>

#include "base/timeline.hpp"
#include "fakes/broker/clients.hpp"

// Requests from a broker to its clients.
namespace rmqconform::broker {

namespace client_request {
constexpr int32_t check_transaction = 39;
constexpr int32_t members_changed = 40;
constexpr int32_t reset_offset = 220;
constexpr int32_t consumer_status = 221;
constexpr int32_t running_info = 307;
constexpr int32_t consume_directly = 309;
constexpr int32_t push_reply = 326;
}  // namespace client_request

wire::Frame status_request(std::string_view group, std::string_view topic);
// The caller adds the group and the client.
wire::Frame consume_request(const model::Broker& broker, const Message& message);

// For a request whose reply, if it has one, is of no interest.
void notify(wire::RemotingPeer& peer, wire::Frame request);

// Calls `done` once: with the reply, or with null after the ten seconds that the real broker waits.
void call(Timeline& timeline, wire::RemotingPeer& peer, wire::Frame request,
          std::function<void(const wire::Frame* reply)> done);

}  // namespace rmqconform::broker
