#include "fakes/broker/calls.hpp"

#include <utility>

#include "fakes/wire/stored_message.hpp"

namespace rmqconform::broker {

wire::Frame status_request(std::string_view group, std::string_view topic) {
  return wire::Frame{.code = client_request::consumer_status}.set("group", group).set("topic", topic);
}

wire::Frame consume_request(const model::Broker& broker, const Message& message) {
  std::string record;
  wire::append_stored_message(record, message);
  wire::Frame request{.code = client_request::consume_directly, .body = Bytes(std::move(record))};
  request.set("msgId", wire::encode_offset_id(message.store_host, message.log_offset));
  request.set("brokerName", broker.name).set("topic", message.topic);
  return request.set("topicSysFlag", "0").set("groupSysFlag", "0");
}

void notify(wire::RemotingPeer& peer, wire::Frame request) {
  peer.send(std::move(request), [](const wire::Frame&) {});
}

void call(Timeline& timeline, wire::RemotingPeer& peer, wire::Frame request,
          std::function<void(const wire::Frame* reply)> done) {
  const auto once = [pending = std::make_shared<decltype(done)>(std::move(done))](const wire::Frame* reply) {
    if (const auto waiting = std::exchange(*pending, nullptr)) {
      waiting(reply);
    }
  };
  const Timeline::Timer timer = timeline.after(10'000, [once] { once(nullptr); });
  peer.send(std::move(request), [&timeline, timer, once](const wire::Frame& reply) {
    timeline.cancel(timer);
    once(&reply);
  });
}

}  // namespace rmqconform::broker
