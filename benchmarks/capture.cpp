#include <fstream>

#include "benchmarks/sections.hpp"
#include "benchmarks/traffic.hpp"
#include "captures/writing/writer.hpp"
#include "fakes/cluster/cluster.hpp"

namespace rmqconform::bench {
namespace {

std::vector<Exchange> one_clients_exchanges() {
  Cluster cluster({.description = parse_json(R"({"topics": {"Orders": {"queues": 1}}})")});
  GrpcTraffic traffic(cluster.proxy(), "Orders");
  const std::string body = body_of(1024);
  for (int round = 0; round < 250; ++round) {
    traffic.send(1, body);
    require(traffic.receive() == 1, "the message that was sent");
  }
  return cluster.journal().since(0).exchanges;
}

}  // namespace

// The same client comes again and again, later and from another port.
void write_grpc_capture(const std::string& path, size_t bytes) {
  constexpr size_t file_header_bytes = 24;
  std::vector<Exchange> exchanges = one_clients_exchanges();
  const int64_t duration_us = exchanges.back().reply_time_us - exchanges.front().time_us + 1;
  const auto connection = std::make_shared<Connection>(*exchanges.front().connection);
  connection->client.port = 10'000;
  connection->server.port = 8081;
  std::ofstream file(path, std::ios::binary);
  for (size_t written = 0; written < bytes; ++connection->client.port) {
    for (Exchange& exchange : exchanges) {
      exchange.connection = connection;
      exchange.time_us += duration_us;
      exchange.reply_time_us += duration_us;
    }
    const std::string packets = captures::write_capture(exchanges).substr(written == 0 ? 0 : file_header_bytes);
    require(file.write(packets.data(), std::ssize(packets)).flush().good(), "room for " + path);
    written += packets.size();
  }
}

}  // namespace rmqconform::bench
