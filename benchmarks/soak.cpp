#include <fmt/core.h>

#include <thread>

#include "benchmarks/sections.hpp"
#include "benchmarks/traffic.hpp"

namespace rmqconform::bench {

// Ten rounds a second. They fill the journal and the store within two minutes.
void print_soak(const Programs& programs, double seconds) {
  constexpr double round_seconds = 0.1;
  constexpr int samples = 10;
  const Launched server(serve_command(programs.rmqconform));
  prepare_topic(server, "Remoting");
  prepare_topic(server, "Grpc");
  const std::string small_body = body_of(100);
  const std::string large_body = body_of(size_t{64} << 10U);
  RemotingTraffic remoting(server, "Remoting");
  size_t rounds = 0;
  size_t messages = 0;

  const auto round = [&] {
    // Clients come and go, each under a new id.
    probe::RemotingClient consumer(server.broker);
    consumer.call(probe::consumer_heartbeat(fmt::format("consumer{}", ++rounds), "Remoting", "Remoting"));
    GrpcTraffic grpc(server.proxy, "Grpc");
    const size_t accepted = remoting.send(80, small_body, 80) + remoting.send(12, large_body, 12) +
                            grpc.send(4, small_body) + grpc.send(4, large_body);
    require(accepted == 100 && remoting.receive() + grpc.receive() == accepted,
            "every message to be sent and received");
    messages += accepted;
  };

  print_header({"Seconds", "Messages sent and consumed", "Clients that came and went", "Memory"});
  const double began = now_seconds();
  for (int sample = 1; sample <= samples; ++sample) {
    while (now_seconds() - began < seconds * sample / samples) {
      round();
      const double next_round = began + static_cast<double>(rounds) * round_seconds;
      std::this_thread::sleep_for(std::chrono::duration<double>(next_round - now_seconds()));
    }
    print_row({fmt::format("{:.0f}", now_seconds() - began), figure(static_cast<double>(messages)),
               figure(2 * static_cast<double>(rounds)), fmt::format("{:.1f} MB", memory_megabytes(server.processes))});
  }
}

}  // namespace rmqconform::bench
