#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "fakes/base/json.hpp"
#include "fakes/broker/node.hpp"

namespace rmqconform::broker {

// A request on its way through a handler. A handler that throws model::Refusal has that sent as its reply.
struct Request {
  Node& node;
  model::Broker& broker;
  const wire::Frame& frame;
  const Peer& peer;
  wire::RemotingReply& reply;  // A handler that answers later moves this away.

  // Both refuse a request that lacks the field, or has no number there.
  std::string_view text(std::string_view field) const;
  int64_t number(std::string_view field) const;
  std::optional<int64_t> optional_number(std::string_view field) const;
  bool flag(std::string_view field, bool fallback = false) const;
  Json body() const;

  wire::Frame success() const { return wire::reply_to(frame); }
  wire::Frame success(const Json& reply_body) const;
  wire::Frame refusal(const model::Refusal& refused) const;
};

// The reply, or nothing if there is none or it comes later.
using Answer = std::optional<wire::Frame>;

}  // namespace rmqconform::broker
