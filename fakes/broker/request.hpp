#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "fakes/broker/node.hpp"

namespace rmqconform::broker {

// What the real broker's replies say until a handler gives them a remark.
constexpr const char* unset_remark = "not set any response code";

constexpr const char* rejected_remark = "[REJECTREQUEST]system busy, start flow control for a while";

inline wire::Frame with_unset_remark(wire::Frame reply) {
  reply.remark = unset_remark;
  return reply;
}

// A request on its way through a handler. A handler that throws model::Refusal has that sent as its reply.
struct Request {
  Node& node;
  model::Broker& broker;
  const wire::Frame& frame;
  const Peer& peer;
  wire::RemotingReply& reply;  // A handler that answers later moves this away.

  const model::Dialect& dialect() const { return broker.model.dialect; }
  // The object as this server writes it: `fields_of_5` are left out before 5.0.
  JsonObject in_dialect(JsonObject object, std::initializer_list<std::string_view> fields_of_5) const;

  // Both refuse a request that lacks the field, or has no number there.
  std::string_view text(std::string_view field) const;
  int64_t number(std::string_view field) const;
  std::optional<int64_t> optional_number(std::string_view field) const;
  // For what the protocol gives 32 bits.
  int32_t small_number(std::string_view field) const;
  std::optional<int32_t> optional_small_number(std::string_view field) const;
  bool flag(std::string_view field, bool fallback = false) const;
  Json body() const;  // Throws DecodeError, which is answered as a system error.

  wire::Frame success() const { return wire::reply_to(frame); }
  wire::Frame success(const Json& reply_body) const;
  wire::Frame success(const std::vector<model::MessagePtr>& messages) const;
  wire::Frame refusal(const model::Refusal& refused) const;
};

// The reply, or nothing if there is none or it comes later.
using Answer = std::optional<wire::Frame>;

// Holds a long poll until `attempt` gives an answer, as it must at its last chance, or until the connection closes.
// See model::Waiters.
void hold(Request& request, std::vector<std::string> topics, int32_t queue_id, int64_t timeout_ms,
          std::function<Answer(Request& held, bool last_chance)> attempt);

}  // namespace rmqconform::broker
