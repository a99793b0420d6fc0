#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "base/counted.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "captures/live/live_capture.hpp"
#include "captures/writing/writer.hpp"
#include "fakes/net/wiretap.hpp"
#include "fakes/upstream/survey.hpp"
#include "harness/cli/capture.hpp"
#include "harness/cli/cluster_flags.hpp"
#include "harness/cli/commands.hpp"
#include "harness/control/routes.hpp"
#include "harness/process/interrupt.hpp"

namespace rmqconform::cli {
namespace {

struct RecordFlags {
  std::string output;
  std::optional<Upstream> upstream;
  std::vector<std::string> ports;
  std::string authority_file;
  std::string interface;
  std::string filter;
};

class Recorder final : public net::Wiretap {
 public:
  explicit Recorder(captures::RecordingFile& file)
      : writer_([this, &file](std::string_view bytes) { keep(file, bytes); }) {}

  void opened(const wire::Link& link) override {
    conversations_[&link] = writer_.open(link.client(), link.server(), now_us());
  }

  void carried(const wire::Link& link, bool from_client, std::string_view bytes) override {
    writer_.write(conversations_.at(&link), sender(from_client), bytes, now_us());
  }

  void closed(const wire::Link& link, bool by_client) override {
    writer_.close(conversations_.extract(&link).mapped(), sender(by_client), now_us());
  }

  // From any thread.
  void throw_any_failure() {
    const std::lock_guard lock(mutex_);
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  static captures::Sender sender(bool is_client) {
    return is_client ? captures::Sender::client : captures::Sender::server;
  }
  static int64_t now_us() { return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1); }

  void keep(captures::RecordingFile& file, std::string_view bytes) {
    const std::lock_guard lock(mutex_);
    try {
      if (!failure_) {
        file.append(bytes);
      }
    } catch (const UserError&) {
      failure_ = std::current_exception();
    }
  }

  std::mutex mutex_;
  std::exception_ptr failure_;
  std::unordered_map<const wire::Link*, captures::TcpWriter::Conversation> conversations_;
  captures::TcpWriter writer_;
};

void announce_recording(const RecordFlags& flags, captures::RecordingFile& file) {
  file.keep();
  std::cerr << "Recording to " << printable(flags.output)
            << " until interrupted. It holds message bodies and credentials, so only you can read it.\n";
}

void record_in_between(const RecordFlags& flags, captures::RecordingFile& file) {
  Recorder recorder(file);
  {
    // Nobody reads the journal.
    Cluster cluster({.ports = ports_in(flags.ports),
                     .journal_limits = {.entries = 1000, .bytes = size_t{1} << 20U},
                     .upstream = flags.upstream,
                     .wiretap = &recorder});
    if (!flags.authority_file.empty()) {
      write_file(flags.authority_file, certificate_authority_pem());
    }
    announce_recording(flags, file);
    std::cout << compact(control::addresses_of(cluster)) << '\n';
    flush_standard_output();
    while (!interrupted()) {
      recorder.throw_any_failure();
      std::this_thread::sleep_for(interrupt_poll);
    }
  }
  recorder.throw_any_failure();
}

std::string packet_filter(const RecordFlags& flags) {
  if (!flags.upstream) {
    return flags.filter.empty() ? "tcp port 9876 or tcp port 10911 or tcp port 10909 or tcp port 8081" : flags.filter;
  }
  constexpr int vip_port_distance = 2;
  const auto real = upstream::survey(flags.upstream->nameserver, flags.upstream->proxy, flags.upstream->allow_remote);
  std::vector<std::string> servers;
  const auto add = [&](const Address& server, int port) {
    servers.push_back(fmt::format("(host {} and tcp port {})", server.host, port));
  };
  add(real.nameserver, real.nameserver.port);
  if (real.proxy) {
    add(*real.proxy, real.proxy->port);
  }
  for (const upstream::RealBroker& broker : real.brokers) {
    add(broker.address, broker.address.port);
    add(broker.address, broker.address.port - vip_port_distance);
  }
  return join(servers, " or ");
}

void record_live(const RecordFlags& flags, captures::RecordingFile& file) {
  captures::LiveCapture capture(flags.interface, packet_filter(flags), file);
  announce_recording(flags, file);
  while (!interrupted()) {
    capture.copy_packets();
  }
  // The system hands packets over in batches, so the last ones are still on their way.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  while (capture.copy_packets() && std::chrono::steady_clock::now() < deadline) {
  }
  if (const uint64_t dropped = capture.dropped_packets(); dropped > 0) {
    std::cerr << fmt::format("The system dropped {}, as traffic came faster than it could be written.\n",
                             counted(dropped, "packet"));
  }
}

int record_capture(const RecordFlags& flags) {
  if (!flags.upstream && flags.interface.empty()) {
    throw UserError("name the real cluster with --upstream, or a network interface with --interface");
  }
  catch_interrupts();
  captures::RecordingFile file(flags.output);
  (flags.interface.empty() ? record_in_between : record_live)(flags, file);
  return 0;
}

}  // namespace

void add_capture_record(CLI::App& capture) {
  const auto flags = std::make_shared<RecordFlags>();
  CLI::App& command = *capture.add_subcommand("record", "Record a program's traffic with a real cluster");
  command.footer(
      "Examples:\n"
      "  rmqconform capture record --upstream 127.0.0.1:9876,127.0.0.1:8081 -o bug.pcap\n"
      "  sudo rmqconform capture record --interface any -o bug.pcap\n\n"
      "The first prints the addresses to give the program. Both run until interrupted.");
  command.add_option("-o,--output", flags->output, "A new pcap file")->type_name("FILE")->required();
  CLI::Option* upstream = add_upstream_flags(command, flags->upstream);
  CLI::Option* interface =
      command.add_option("--interface", flags->interface, "Capture this interface's packets instead")
          ->type_name("NAME");
  command.add_option("--filter", flags->filter, "Which packets, as for tcpdump (default: the standard ports)")
      ->type_name("EXPRESSION")
      ->needs(interface)
      ->excludes(upstream);
  command.add_option("--port", flags->ports, "The port of one node, such as proxy=18081 (default: free ones)")
      ->type_name("NODE=PORT")
      ->excludes(interface);
  command.add_option("--ca-file", flags->authority_file, "Write the certificate that TLS clients should trust")
      ->type_name("FILE")
      ->excludes(interface);
  on_run(command, [flags] { return record_capture(*flags); });
}

}  // namespace rmqconform::cli
