#include "fakes/broker/calls.hpp"

#include <utility>

#include "fakes/broker/queue_name.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::broker {

wire::Frame status_request(std::string_view group, std::string_view topic) {
  return wire::Frame{.code = wire::code_of("GET_CONSUMER_STATUS_FROM_CLIENT")}.set("group", group).set("topic", topic);
}

wire::Frame reset_request(const model::Broker& broker, std::string_view group, const std::string& topic,
                          const std::map<int32_t, int64_t>& offsets, int64_t time_ms, bool as_list) {
  JsonObject table;
  JsonArray list;
  for (const auto& [queue_id, offset] : offsets) {
    const QueueName queue{topic, broker.name, queue_id};
    table[queue.as_key()] = offset;
    list.emplace_back(queue.to_json()).get_object()["offset"] = offset;
  }
  wire::Frame request{.code = wire::code_of("RESET_CONSUMER_CLIENT_OFFSET"), .oneway = true};
  request.body = Bytes(wire::write_loose_json(JsonObject{{"offsetTable", as_list ? Json(list) : Json(table)}}));
  if (broker.model.dialect.has_fields_of_5) {
    request.set("queueId", -1);
  }
  return request.set("topic", topic).set("group", group).set("timestamp", time_ms).set("isForce", "false");
}

wire::Frame consume_request(const model::Broker& broker, const Message& message) {
  std::string record;
  wire::append_stored_message(record, message);
  wire::Frame request{.code = wire::code_of("CONSUME_MESSAGE_DIRECTLY"), .body = Bytes(std::move(record))};
  request.set("msgId", wire::encode_offset_id(message.store_host, message.log_offset));
  request.set("brokerName", broker.name);
  if (broker.model.dialect.has_fields_of_5) {
    request.set("topic", message.topic).set("topicSysFlag", "0").set("groupSysFlag", "0");
  }
  return request;
}

void notify(const model::Model& model, wire::RemotingPeer& peer, wire::Frame request) {
  request.version = header_version_of(model.dialect.server);
  peer.send(std::move(request), [](const wire::Frame&) {});
}

void call(model::Model& model, wire::RemotingPeer& peer, wire::Frame request,
          std::function<void(const wire::Frame* reply)> done) {
  Timeline& timeline = model.timeline;
  request.version = header_version_of(model.dialect.server);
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
