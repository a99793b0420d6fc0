#include <malloc.h>
#include <pthread.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "fakes/base/errors.hpp"
#include "fakes/base/files.hpp"
#include "fakes/base/text.hpp"
#include "harness/cli/cluster_flags.hpp"
#include "harness/cli/commands.hpp"
#include "harness/control/control_api.hpp"
#include "harness/scenario/catalogue.hpp"

namespace rmqconform::cli {
namespace {

constexpr uint16_t standard_control_port = 8079;

struct ServeFlags {
  std::string scenario;
  std::string cluster;
  std::vector<std::string> brokers;
  std::vector<std::string> topics;
  std::vector<std::string> groups;
  bool auto_create = false;
  bool free_ports = false;
  std::string listen = ClusterOptions().listen_host;
  std::vector<std::string> ports;
  std::vector<std::string> advertised;
  std::string control;
  std::string token;
  std::string authority_file;
  uint64_t seed = 0;
  std::optional<Upstream> upstream;
};

// The object at `key`, made if need be.
JsonObject& section(JsonObject& parent, std::string_view key) {
  Json& value = parent[key];
  return value.is_object() ? value.get_object() : value.emplace_object();
}

void add_flags_to_description(JsonObject& description, const ServeFlags& flags) {
  if (!flags.cluster.empty()) {
    description["name"] = flags.cluster;
  }
  if (flags.auto_create) {
    description["auto_create_topics"] = true;
  }
  for (const std::string& broker : flags.brokers) {
    section(section(description, "brokers"), broker);
  }
  for (const std::string& topic : flags.topics) {
    const size_t colon = topic.find(':');
    JsonObject& settings = section(section(description, "topics"), topic.substr(0, colon));
    if (colon != std::string::npos) {
      settings["type"] = lower(topic.substr(colon + 1));
    }
  }
  for (const std::string& group : flags.groups) {
    const size_t colon = group.find(':');
    JsonObject& settings = section(section(description, "groups"), group.substr(0, colon));
    if (colon != std::string::npos) {
      if (lower(group.substr(colon + 1)) != "fifo") {
        throw UserError("--group takes NAME or NAME:fifo, not \"" + group + "\"");
      }
      settings["fifo"] = true;
    }
  }
}

void add_address_flags(ClusterOptions& options, const ServeFlags& flags) {
  options.ports = ports_in(flags.ports);
  for (const std::string& given : flags.advertised) {
    const size_t equals = given.find('=');
    const bool only_host = equals == std::string::npos && std::ranges::count(given, ':') != 1;
    const auto address = Address::parse(only_host ? given + ":1" : given.substr(equals + 1));
    if (!address || address->port == 0 || (equals == std::string::npos && !only_host)) {
      throw UserError("--advertise takes HOST or NODE=HOST:PORT, as in broker-a=10.0.0.5:30911, not \"" + given + "\"");
    }
    if (only_host) {
      options.advertised_host = address->host;
    } else {
      options.advertised[given.substr(0, equals)] = *address;
    }
  }
}

control::ControlOptions control_options_of(const ServeFlags& flags) {
  control::ControlOptions options{.token = flags.token};
  options.address.port = flags.free_ports ? 0 : standard_control_port;
  if (!flags.control.empty()) {
    const auto address = Address::parse(to_integer(flags.control) ? "127.0.0.1:" + flags.control : flags.control);
    if (!address) {
      throw UserError("--control takes PORT or HOST:PORT, not \"" + flags.control + "\"");
    }
    options.address = *address;
  }
  return options;
}

// Before any thread starts, so that every thread inherits it.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

int serve(const ServeFlags& flags) {
  const Json setting = flags.scenario.empty() ? Json() : select_setting(flags.scenario).source;
  JsonObject description = members(setting, "cluster");
  add_flags_to_description(description, flags);
  ClusterOptions options{.standard_ports = !flags.free_ports, .listen_host = flags.listen, .seed = flags.seed};
  options.upstream = flags.upstream;
  // A scenario's topics and groups may have namesakes on a real cluster.
  if (!description.empty() && !flags.upstream) {
    options.description = std::move(description);
  }
  add_address_flags(options, flags);
  const control::ControlOptions control_options = control_options_of(flags);
  if (!flags.authority_file.empty()) {
    write_file(flags.authority_file, certificate_authority_pem());
  }

  // A thread's heap otherwise grows by one system call a page, which is a tenth of the cost of a send.
  constexpr int heap_step_bytes = 64 << 20;
  mallopt(M_TOP_PAD, heap_step_bytes);

  const sigset_t stop_signals = block_stop_signals();
  Cluster cluster(std::move(options));
  for (const Json& rule : items(setting, "faults")) {
    cluster.command("fault", rule);
  }
  const control::ControlApi api(cluster, control_options);
  std::cout << compact(api.addresses()) << '\n' << std::flush;
  int received = 0;
  sigwait(&stop_signals, &received);
  return 0;
}

}  // namespace

void add_serve(CLI::App& app) {
  const auto flags = std::make_shared<ServeFlags>();
  CLI::App& command = *app.add_subcommand("serve", "Run a fake cluster until interrupted, and print its addresses");
  command.footer(
      "Examples:\n"
      "  rmqconform serve --topic Orders --topic Payments:fifo\n"
      "  rmqconform serve --free-ports --scenario send/not-ok/resend/by-default");
  const auto add = [&](const char* name, auto& value, const char* kind, const char* help) {
    return command.add_option(name, value, help)->type_name(kind);
  };
  add("--scenario", flags->scenario, "ID|FILE", "Take the cluster and the faults from this scenario");
  add("--cluster", flags->cluster, "NAME", "The cluster's name (default: DefaultCluster)");
  add("--broker", flags->brokers, "NAME", "A broker (default: broker-a)");
  add("--topic", flags->topics, "NAME[:TYPE]", "A topic: normal, fifo, delay, transaction, lite or priority");
  add("--group", flags->groups, "NAME[:fifo]", "A consumer group; others are made at first use");
  command.add_flag("--auto-create", flags->auto_create, "Create a topic when it is first used");
  command.add_flag("--free-ports", flags->free_ports, "Take free ports in place of 9876, 10911, 8081 and 8079");
  add("--listen", flags->listen, "IP", "Where the nodes listen (default: 127.0.0.1)");
  add("--port", flags->ports, "NODE=PORT", "The port of one node, such as proxy=18081");
  add("--advertise", flags->advertised, "HOST|NODE=HOST:PORT", "The host in routes, or one node's whole address");
  add("--control", flags->control, "[HOST:]PORT", "Where the control API listens (default: 127.0.0.1:8079)");
  add("--token", flags->token, "TEXT", "Require it on the control API; needed beyond loopback")
      ->envname("RMQCONFORM_TOKEN");
  add("--ca-file", flags->authority_file, "FILE", "Write the certificate that TLS clients should trust");
  add("--seed", flags->seed, "N", "Seeds the chance of fault rules");
  CLI::Option* upstream = add_upstream_flags(command, flags->upstream);
  for (const char* describing : {"--cluster", "--broker", "--topic", "--group", "--auto-create"}) {
    upstream->excludes(describing);
  }
  on_run(command, [flags] { return serve(*flags); });
}

}  // namespace rmqconform::cli
