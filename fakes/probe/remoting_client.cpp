#include "fakes/probe/remoting_client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "base/json.hpp"
#include "fakes/wire/request_table.hpp"

namespace rmqconform::probe {

int32_t RemotingClient::send(wire::Frame frame) {
  if (!frame.is_reply) {
    frame.opaque = ++last_opaque_;
  }
  connection_.write(wire::encode_frame(frame));
  return frame.opaque;
}

template <class Wanted>
wire::Frame RemotingClient::first_that(Wanted wanted) {
  for (size_t index = 0;; ++index) {
    while (index == received_.size()) {
      std::string_view bytes = connection_.read();
      while (const auto frame = frames_.take(bytes)) {
        received_.push_back(wire::decode_frame(*frame));
      }
    }
    if (wanted(received_[index])) {
      wire::Frame frame = std::move(received_[index]);
      received_.erase(received_.begin() + static_cast<ptrdiff_t>(index));
      return frame;
    }
  }
}

wire::Frame RemotingClient::reply_to(int32_t opaque) {
  return first_that([&](const wire::Frame& frame) { return frame.is_reply && frame.opaque == opaque; });
}

wire::Frame RemotingClient::next_server_request() {
  return first_that([](const wire::Frame& frame) { return !frame.is_reply; });
}

wire::Frame RemotingClient::next() {
  return first_that([](const wire::Frame& /*frame*/) { return true; });
}

wire::Frame route_request(std::string_view topic) {
  return wire::Frame{.code = wire::code_of("GET_ROUTEINFO_BY_TOPIC")}.set("topic", topic);
}

wire::Frame send_request(std::string_view topic, std::string body, int queue, std::string_view properties) {
  static std::atomic<uint64_t> sent = 0;
  wire::Frame request{.code = wire::code_of("SEND_MESSAGE_V2"), .body = Bytes(std::move(body))};
  request.set("a", "probe").set("b", topic).set("c", "TBW102").set("d", 4).set("e", queue).set("f", int64_t{0});
  request.set("g", 1'700'000'000'000).set("h", int64_t{0}).set("j", int64_t{0}).set("k", "false").set("m", "false");
  return request.set("i", fmt::format("UNIQ_KEY\x01{:032X}\x02WAIT\x01true\x02{}", ++sent, properties));
}

wire::Frame pull_request(std::string_view topic, std::string_view group, int64_t offset, int queue, int64_t hold_ms) {
  constexpr int64_t may_hold = 2;
  constexpr int64_t has_subscription = 4;
  wire::Frame request{.code = wire::code_of("PULL_MESSAGE")};
  request.set("consumerGroup", group).set("topic", topic).set("queueId", queue).set("queueOffset", offset);
  request.set("maxMsgNums", 32).set("sysFlag", has_subscription + (hold_ms > 0 ? may_hold : 0));
  request.set("commitOffset", int64_t{0}).set("suspendTimeoutMillis", hold_ms).set("subVersion", int64_t{0});
  return request.set("subscription", "*").set("expressionType", "TAG");
}

wire::Frame consumer_heartbeat(std::string_view client_id, std::string_view group, std::string_view topic) {
  const JsonObject subscription = {{"topic", topic}, {"subString", "*"}, {"expressionType", "TAG"}, {"subVersion", 1}};
  const JsonObject consumer = {{"groupName", group},
                               {"consumeType", "CONSUME_PASSIVELY"},
                               {"messageModel", "CLUSTERING"},
                               {"consumeFromWhere", "CONSUME_FROM_LAST_OFFSET"},
                               {"subscriptionDataSet", JsonArray(1, subscription)}};
  const JsonObject body = {
      {"clientID", client_id}, {"producerDataSet", JsonArray()}, {"consumerDataSet", JsonArray(1, consumer)}};
  return {.code = wire::code_of("HEART_BEAT"), .body = Bytes(compact(body))};
}

}  // namespace rmqconform::probe
