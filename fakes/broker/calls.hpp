#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "base/timeline.hpp"
#include "fakes/broker/clients.hpp"
#include "fakes/model/model.hpp"
#include "fakes/wire/request_table.hpp"

// Requests from a broker to its clients.
namespace rmqconform::broker {

wire::Frame status_request(std::string_view group, std::string_view topic);
// How brokers before 5.0 reset offsets: they send the new ones, by queue id, to the consumers.
wire::Frame reset_request(const model::Broker& broker, std::string_view group, const std::string& topic,
                          const std::map<int32_t, int64_t>& offsets, int64_t time_ms, bool as_list = false);
// The caller adds the group and the client.
wire::Frame consume_request(const model::Broker& broker, const Message& message);

// For a request whose reply, if it has one, is of no interest.
void notify(const model::Model& model, wire::RemotingPeer& peer, wire::Frame request);

// Calls `done` once: with the reply, or with null after the ten seconds that the real broker waits.
void call(model::Model& model, wire::RemotingPeer& peer, wire::Frame request,
          std::function<void(const wire::Frame* reply)> done);

}  // namespace rmqconform::broker
