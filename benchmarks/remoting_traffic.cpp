#include <algorithm>
#include <random>
#include <thread>

#include "benchmarks/traffic.hpp"

namespace rmqconform::bench {

std::string body_of(size_t size) {
  std::minstd_rand random(1);
  std::string body(size, '\0');
  std::ranges::generate(body, [&] { return static_cast<char>(random()); });
  return body;
}

wire::Frame create_topic_request(std::string_view topic) {
  wire::Frame request{.code = 17};
  request.set("topic", topic).set("defaultTopic", "TBW102").set("readQueueNums", 1).set("writeQueueNums", 1);
  request.set("perm", 6).set("topicFilterType", "SINGLE_TAG").set("order", "false");
  return request.set("attributes", "+message.type=NORMAL");
}

void prepare_topic(const Server& server, const std::string& topic) {
  probe::RemotingClient broker(server.broker);
  const wire::Frame create_group{.code = 200, .body = Bytes(compact(JsonObject{{"groupName", topic}}))};
  for (const wire::Frame& request : {create_topic_request(topic), create_group}) {
    const wire::Frame reply = broker.call(request);
    require(reply.code == 0, "a new topic and group, not: " + reply.remark);
  }
  const double deadline = now_seconds() + 60;
  while (probe::RemotingClient(server.nameserver).call(probe::route_request(topic)).code != 0) {
    require(now_seconds() < deadline, "a route for " + topic);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

size_t pipeline(probe::RemotingClient& client, size_t count, size_t in_flight,
                const std::function<wire::Frame(size_t index)>& request) {
  size_t asked = 0;
  size_t succeeded = 0;
  for (size_t answered = 0; answered < count;) {
    if (asked - answered <= in_flight / 2) {
      std::string bytes;
      while (asked < std::min(count, answered + in_flight)) {
        std::string frame = wire::encode_frame(request(asked++));
        bytes = bytes.empty() ? std::move(frame) : std::move(bytes) + frame;
      }
      client.connection().write(bytes);
    }
    if (const wire::Frame frame = client.next(); frame.is_reply) {
      ++answered;
      succeeded += frame.code == 0 ? 1 : 0;
    }
  }
  return succeeded;
}

size_t RemotingTraffic::send(size_t count, const std::string& body, size_t in_flight) {
  const Bytes shared(nullptr, body);
  const size_t accepted = pipeline(client_, count, in_flight, [&](size_t /*index*/) {
    wire::Frame request = probe::send_request(topic_, {});
    request.body = shared;
    return request;
  });
  sent_ += static_cast<int64_t>(accepted);
  return accepted;
}

size_t RemotingTraffic::receive() {
  constexpr int64_t hold_ms = 5000;
  const int64_t first = read_;
  const double deadline = now_seconds() + 120;
  while (read_ < sent_) {
    const wire::Frame reply = client_.call(probe::pull_request(topic_, topic_, read_, 0, hold_ms));
    require(now_seconds() < deadline, "the messages that were sent, not: " + reply.remark);
    read_ = reply.code == 0 ? reply.number("nextBeginOffset") : read_;
  }
  skip();
  return static_cast<size_t>(read_ - first);
}

void RemotingTraffic::skip() {
  read_ = sent_;
  wire::Frame commit{.code = 15};
  commit.set("consumerGroup", topic_).set("topic", topic_).set("queueId", int64_t{0}).set("commitOffset", read_);
  require(pipeline(client_, 1, 1, [&](size_t /*index*/) { return commit; }) == 1, "a commit to succeed");
}

}  // namespace rmqconform::bench
