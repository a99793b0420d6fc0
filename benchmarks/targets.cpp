#include <fmt/core.h>

#include <optional>
#include <thread>

#include "benchmarks/sections.hpp"
#include "benchmarks/traffic.hpp"
#include "fakes/cluster/cluster.hpp"

namespace rmqconform::bench {
namespace {

constexpr size_t kibibyte = 1024;

// The real servers' compilers need long to settle. The others need only to fill the store and the journal.
struct WarmUp {
  double remoting_seconds;
  double grpc_seconds;
};
constexpr WarmUp real_warm_up{40, 35};
constexpr WarmUp short_warm_up{6, 1};

struct Costs {
  double launch_ms = 0;
  double idle_megabytes = 0;
  double pipelined_cpu_us = 0;
  double sends_per_second = 0;
  double grpc_cpu_us = 0;
};

void ask_each_node(const Server& server) {
  probe::RemotingClient broker(server.broker);
  broker.send(probe::pull_request("Absent", "Absent"));
  broker.next();
  if (!server.proxy.empty()) {
    probe::RemotingClient(server.nameserver).call(probe::route_request("Absent"));
    probe::GrpcClient proxy(server.proxy);
    require(!proxy.finish(proxy.begin_bytes("QueryRoute", {})).messages.empty(), "an answer from the proxy");
  }
}

Costs launch_costs(const std::vector<std::string>& command) {
  std::vector<double> times_ms;
  std::vector<double> megabytes;
  for (int launch = 0; launch < 21; ++launch) {
    const double began = now_seconds();
    const Launched server(command);
    ask_each_node(server);
    times_ms.push_back((now_seconds() - began) * 1e3);
    megabytes.push_back(memory_megabytes(server.processes));
  }
  return {.launch_ms = median(times_ms), .idle_megabytes = median(megabytes)};
}

double fresh_cluster_ms() {
  std::vector<double> times_ms;
  for (int round = 0; round < 201; ++round) {
    std::optional<Cluster> cluster;
    times_ms.push_back(1e3 * seconds_for([&] {
                         probe::RemotingClient(cluster.emplace().nameserver()).call(probe::route_request("Absent"));
                       }));
  }
  return median(times_ms);
}

// The median of five half seconds.
double steady(const Server& server, double warm_seconds, double (Meter::*reading)() const,
              const std::function<size_t()>& round) {
  const auto run_for = [&](double seconds) {
    Meter meter(server.processes);
    while (meter.seconds() < seconds) {
      meter.add(round);
    }
    return (meter.*reading)();
  };
  run_for(warm_seconds);
  return median({run_for(0.5), run_for(0.5), run_for(0.5), run_for(0.5), run_for(0.5)});
}

void add_traffic_costs(Costs& costs, const Server& server, const WarmUp& warm_up) {
  const std::string body = body_of(kibibyte);
  if (!server.proxy.empty()) {
    prepare_topic(server, "Sends");
    prepare_topic(server, "Cycles");
  }
  RemotingTraffic remoting(server, "Sends");
  const auto sends = [&](size_t count, size_t in_flight) {
    return [&, count, in_flight] {
      remoting.skip();
      return remoting.send(count, body, in_flight);
    };
  };
  costs.pipelined_cpu_us = steady(server, warm_up.remoting_seconds, &Meter::cpu_microseconds_each, sends(4096, 128));
  costs.sends_per_second = steady(server, 1, &Meter::per_second, sends(512, 1));
  if (!server.proxy.empty()) {
    GrpcTraffic grpc(server.proxy, "Cycles");
    costs.grpc_cpu_us = steady(server, warm_up.grpc_seconds, &Meter::cpu_microseconds_each, [&] {
      // With one message a round, the real proxy now and then holds the receive for its whole five seconds.
      grpc.send(256, body);
      return grpc.receive();
    });
  }
}

Costs costs_of(const std::vector<std::string>& command) {
  Costs costs = launch_costs(command);
  add_traffic_costs(costs, Launched(command), short_warm_up);
  return costs;
}

double idle_percent(const Server& server) {
  const double before = cpu_seconds(server.processes);
  std::this_thread::sleep_for(std::chrono::seconds(2));
  return (cpu_seconds(server.processes) - before) / 2 * 100;
}

}  // namespace

void print_targets(const Programs& programs, const Server& real_server, double real_launch_seconds) {
  Costs real{.launch_ms = real_launch_seconds * 1e3, .idle_megabytes = memory_megabytes(real_server.processes)};
  add_traffic_costs(real, real_server, real_warm_up);
  const double real_idle_percent = idle_percent(real_server);
  const Costs ours = costs_of(serve_command(programs.rmqconform));
  const Costs floor = costs_of({programs.floor});

  const auto compare = [&](const char* name, double Costs::* cost, const char* unit) {
    const double ratio = cost == &Costs::sends_per_second ? ours.*cost / real.*cost : real.*cost / ours.*cost;
    print_row({name, figure(real.*cost, unit), figure(ours.*cost, unit),
               floor.*cost > 0 ? figure(floor.*cost, unit) : "", figure(ratio)});
  };
  print_header({"Measure", "Real", "rmqconform", "Floor", "Times better"});
  compare("Launch to first answer, three servers", &Costs::launch_ms, "ms");
  compare("Idle memory", &Costs::idle_megabytes, "MB");
  compare("Server CPU per 1 KiB remoting send, 128 in flight", &Costs::pipelined_cpu_us, "µs");
  compare("Sends a second, one in flight", &Costs::sends_per_second, "");
  compare("Server CPU per 1 KiB gRPC send, receive and ack", &Costs::grpc_cpu_us, "µs");
  const double fresh_ms = fresh_cluster_ms();
  print_row({"A fresh in-process cluster, to its first answer", "", figure(fresh_ms, "ms"), "", ""});
  fmt::print("\nBetween measurements the real servers used {:.0f}% of one core.\n", real_idle_percent);
}

}  // namespace rmqconform::bench
