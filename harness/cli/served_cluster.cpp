#include "harness/cli/served_cluster.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/cli/cluster_flags.hpp"
#include "reports/outputs.hpp"

namespace rmqconform::cli {
namespace {

constexpr uint16_t standard_control_port = 8079;

// The object at `key`, made if need be.
JsonObject& section(JsonObject& parent, std::string_view key) {
  Json& value = parent[key];
  return value.is_object() ? value.get_object() : value.emplace_object();
}

void add_flags_to_description(JsonObject& description, const ClusterFlags& flags) {
  flags.server.apply_to(description);
  if (flags.quick) {
    description["quick"] = description["quick_retries"] = true;
  }
  if (!flags.cluster.empty()) {
    description["name"] = flags.cluster;
  }
  if (flags.auto_create) {
    description["auto_create_topics"] = true;
    if (Json* settings = description.if_contains("settings")) {
      settings->as_object().erase("autoCreateTopicEnable");
    }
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

void add_address_flags(ClusterOptions& options, const ClusterFlags& flags) {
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

control::ControlOptions control_options_of(const ClusterFlags& flags, std::function<void()> before_change) {
  control::ControlOptions options{
      .token = flags.token, .before_change = std::move(before_change), .account = flags.account};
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

ClusterOptions cluster_options_of(const ClusterFlags& flags, const Json& setting) {
  JsonObject description = description_of(flags, setting);
  ClusterOptions options{.standard_ports = !flags.free_ports, .listen_host = flags.listen, .seed = flags.seed};
  options.upstream = flags.upstream;
  // A scenario's topics and groups may have the same names as a real cluster's own.
  if (!description.empty() && !flags.upstream) {
    options.description = std::move(description);
  }
  add_address_flags(options, flags);
  check_description(options.description);
  for (const std::string& note : ignored_settings(options.description)) {
    std::cerr << "rmqconform: " << printable(note) << '\n';
  }
  options.on_settings_warning = [](const std::string& warning) {
    std::cerr << "rmqconform: warning: " + printable(warning) + "\n";
  };
  return options;
}

}  // namespace

JsonObject description_of(const ClusterFlags& flags, const Json& setting) {
  JsonObject description = members(setting, "cluster");
  add_flags_to_description(description, flags);
  return description;
}

void ClusterFlags::add_to(CLI::App& command) {
  const auto add = [&](const char* name, auto& value, const char* kind, const char* help) {
    return command.add_option(name, value, help)->type_name(kind);
  };
  add("--scenario", scenario, "ID|FILE", "Take the cluster and the faults from this scenario");
  server.add_to(command);
  command.add_flag("--quick", quick, "Shorten retry delays, polls and transaction checks to a second or less");
  add("--cluster", cluster, "NAME", "The cluster's name (default: DefaultCluster)");
  add("--broker", brokers, "NAME", "A broker (default: broker-a)");
  add("--topic", topics, "NAME[:TYPE]", "A topic: normal, fifo, delay, transaction, lite or priority");
  add("--group", groups, "NAME[:fifo]", "A consumer group; others are made at first use");
  command.add_flag("--auto-create", auto_create, "Create a topic when it is first used");
  command.add_flag(
      "--free-ports", free_ports,
      free_ports ? "Take free ports (the default)" : "Take free ports in place of 9876, 10911, 8081, 8080 and 8079");
  add("--listen", listen, "IP", "Where the nodes listen (default: 127.0.0.1)");
  add("--port", ports, "NODE=PORT", "The port of one node, such as proxy=18081");
  add("--advertise", advertised, "HOST|NODE=HOST:PORT", "The host in routes, or one node's whole address");
  add("--control", control, "[HOST:]PORT", "Where the control API listens");
  add("--token", token, "TEXT",
      "The token that control API requests must have; needed if other hosts can reach the API")
      ->envname("RMQCONFORM_TOKEN");
  add("--ca-file", authority_file, "FILE", "Write the certificate that TLS clients should trust");
  add("--seed", seed, "N", "The random seed for fault rules that have a `chance`, and for --chaos");
  CLI::Option* real_cluster = add_upstream_flags(command, upstream);
  for (const char* describing : {"--cluster", "--broker", "--topic", "--group", "--auto-create", "--set",
                                 "--broker-conf", "--stock", "--quick"}) {
    real_cluster->excludes(describing);
  }
}

std::string ClusterFlags::as_flags(const ClusterFlags& defaults) const {
  std::string line;
  const auto add = [&](std::string_view name, const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      line += value.empty() ? "" : fmt::format(" {} {}", name, shell_quote(value));
    }
  };
  add("--scenario", {scenario});
  line += server.as_flags();
  add("--cluster", {cluster});
  add("--broker", brokers);
  add("--topic", topics);
  add("--group", groups);
  add("--listen", {listen == defaults.listen ? "" : listen});
  add("--port", ports);
  add("--advertise", advertised);
  add("--control", {control});
  add("--ca-file", {authority_file});
  add("--seed", {seed == defaults.seed ? "" : std::to_string(seed)});
  line += upstream ? upstream_flags(*upstream) : "";
  line += quick ? " --quick" : "";
  line += auto_create ? " --auto-create" : "";
  if (free_ports != defaults.free_ports) {
    line += free_ports ? " --free-ports" : " --standard-ports";
  }
  return line;
}

ServedCluster::ServedCluster(const ClusterFlags& flags, const Json& setting, std::function<void()> before_change)
    : cluster(cluster_options_of(flags, setting)), api(cluster, control_options_of(flags, std::move(before_change))) {
  for (const Json& rule : items(setting, "faults")) {
    cluster.command("fault", rule);
  }
  if (!flags.authority_file.empty()) {
    require_not_among({flags.scenario, flags.server.broker_conf}, flags.authority_file);
    write_file(flags.authority_file, certificate_authority_pem());
  }
}

}  // namespace rmqconform::cli
