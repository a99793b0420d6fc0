#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "benchmarks/server.hpp"
#include "fakes/probe/grpc_client.hpp"
#include "fakes/probe/remoting_client.hpp"

// The same requests for every server. A topic has one queue, and is read by the group of the same name.
namespace rmqconform::bench {

// Bytes that do not compress.
std::string body_of(size_t size);

wire::Frame create_topic_request(std::string_view topic);
// Creates the topic and its group, and waits for the route.
void prepare_topic(const Server& server, const std::string& topic);

// Makes `count` requests, and returns how many succeeded. Once half of those in flight are answered, one write replaces
// them, so that the client is not what is measured.
size_t pipeline(probe::RemotingClient& client, size_t count, size_t in_flight,
                const std::function<wire::Frame(size_t index)>& request);

// Methods return how many messages were accepted or received.
class RemotingTraffic {
 public:
  RemotingTraffic(const Server& server, std::string topic) : topic_(std::move(topic)), client_(server.broker) {}

  size_t send(size_t count, const std::string& body, size_t in_flight = 1);
  // Pulls all that was sent, and commits.
  size_t receive();
  // Commits all that was sent without reading it, which lets a full store go on.
  void skip();

 private:
  std::string topic_;
  probe::RemotingClient client_;
  int64_t sent_ = 0;
  int64_t read_ = 0;
};

class GrpcTraffic {
 public:
  GrpcTraffic(const std::string& proxy, std::string topic, std::string_view client_type = "SIMPLE_CONSUMER");

  size_t send(size_t count, const std::string& body);
  // One message to each. As in pipeline(), one write replaces half of those in flight.
  size_t send_to_lite_topics(std::span<const Json> lite_topics, size_t in_flight);
  // Receives all that was sent, and acknowledges each batch.
  size_t receive();
  void subscribe(const JsonArray& lite_topics);

 private:
  size_t await_send(int32_t stream);
  size_t receive_batch();

  std::string topic_;
  probe::GrpcClient client_;
  std::string receive_request_;
  size_t unread_ = 0;
};

}  // namespace rmqconform::bench
