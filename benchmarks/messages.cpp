#include <fmt/core.h>

#include "benchmarks/sections.hpp"
#include "benchmarks/traffic.hpp"
#include "fakes/wire/operations.hpp"

namespace rmqconform::bench {
namespace {

struct Load {
  std::string name;
  size_t body_bytes;
  size_t batch;
  int most_batches;  // Keeps the real broker's files small.
};

// A round has at most 8 MiB, and a measurement 256 MiB.
Load load_of(size_t body_bytes) {
  constexpr size_t mebibyte = size_t{1} << 20U;
  const size_t batch = std::clamp<size_t>(8 * mebibyte / body_bytes, 1, 256);
  std::string name = fmt::format("{} bytes", body_bytes);
  if (body_bytes % 1024 == 0) {
    name = body_bytes % mebibyte == 0 ? fmt::format("{} MiB", body_bytes / mebibyte)
                                      : fmt::format("{} KiB", body_bytes / 1024);
  }
  return {name, body_bytes, batch, static_cast<int>(std::min<size_t>(256 * mebibyte / (batch * body_bytes), 1000))};
}

struct BothWays {
  Meter send;
  Meter receive;
};

template <class Traffic>
BothWays send_and_receive(const Server& server, Traffic& traffic, const Load& load) {
  const std::string body = body_of(load.body_bytes);
  const auto run_for = [&](double seconds) {
    BothWays cost{Meter(server.processes), Meter(server.processes)};
    for (int batch = 0; batch < load.most_batches && cost.send.seconds() + cost.receive.seconds() < seconds; ++batch) {
      cost.send.add([&] { return traffic.send(load.batch, body); });
      cost.receive.add([&] { return traffic.receive(); });
    }
    return cost;
  };
  run_for(2);
  touch_free_memory();
  return run_for(1.5);
}

BothWays cost_over(wire::Protocol protocol, const Server& server, const Load& load) {
  const std::string topic = fmt::format("{}{}", wire::name_of(protocol), load.body_bytes);
  prepare_topic(server, topic);
  if (protocol == wire::Protocol::grpc) {
    GrpcTraffic traffic(server.proxy, topic);
    return send_and_receive(server, traffic, load);
  }
  RemotingTraffic traffic(server, topic);
  return send_and_receive(server, traffic, load);
}

void print_comparison(const std::string& name, const Load& load, const Meter& real, const Meter& ours) {
  print_row({name, load.name, figure(real.per_second()), figure(ours.per_second()),
             figure(ours.per_second() / real.per_second()), figure(real.cpu_microseconds_each(), "µs"),
             figure(ours.cpu_microseconds_each(), "µs"),
             figure(real.cpu_microseconds_each() / ours.cpu_microseconds_each())});
}

}  // namespace

void print_messages(const Programs& programs, const Server& real_server, std::vector<std::string> body_sizes) {
  if (body_sizes.empty()) {
    body_sizes = {"100", "16384", "1048576"};
  }
  print_header({"Messages", "Body", "Real, a second", "rmqconform, a second", "Times better", "Real CPU each",
                "rmqconform CPU each", "Times better"});
  for (const wire::Protocol protocol : {wire::Protocol::remoting, wire::Protocol::grpc}) {
    const bool grpc = protocol == wire::Protocol::grpc;
    for (const std::string& size : body_sizes) {
      const Load load = load_of(std::stoull(size));
      const BothWays real = cost_over(protocol, real_server, load);
      const BothWays ours = cost_over(protocol, Launched(serve_command(programs.rmqconform)), load);
      print_comparison(grpc ? "gRPC send" : "Remoting send", load, real.send, ours.send);
      print_comparison(grpc ? "gRPC receive and ack" : "Remoting pull", load, real.receive, ours.receive);
    }
  }
}

}  // namespace rmqconform::bench
