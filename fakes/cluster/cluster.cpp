#include "fakes/cluster/cluster.hpp"

#include "base/errors.hpp"
#include "base/schema.hpp"
#include "base/text.hpp"
#include "fakes/cluster/cluster_commands.hpp"
#include "fakes/cluster/description.hpp"
#include "fakes/cluster/model_back_end.hpp"
#include "fakes/commands/message_scan.hpp"
#include "fakes/commands/upstream_commands.hpp"
#include "fakes/net/tls.hpp"
#include "fakes/upstream/relays.hpp"

namespace rmqconform {
namespace {

std::vector<std::string> addresses_of(const Servers& servers, wire::Role role) {
  std::vector<std::string> addresses;
  for (const wire::Node& node : servers.nodes()) {
    if (node.role == role) {
      addresses.push_back(node.advertised.to_string());
    }
  }
  return addresses;
}

// Throws ValueError at what the server lacks. Only proxies are left out, so that one scenario can stop "broker-a" for
// remoting clients and "proxy" for the others.
Json for_server(ServerVersion server, std::string_view command, JsonObject arguments) {
  if (const std::string cause = unsupported_command(server, command, arguments); !cause.empty()) {
    throw ValueError("", cause);
  }
  if (arguments.contains("node") && !unsupported_capability(server, "grpc").empty()) {
    JsonArray kept;
    std::ranges::copy_if(as_list(arguments["node"]), std::back_inserter(kept), [](const Json& node) {
      return as_text(node) != "proxy" && !glob_matches("proxy-*", as_text(node));
    });
    if (kept.size() != as_list(arguments["node"]).size()) {
      arguments["node"] = std::move(kept);
    }
  }
  return arguments;
}

}  // namespace

class Cluster::Running {
 public:
  Running(const ClusterOptions& options, const std::optional<upstream::Survey>& real)
      : journal(options.journal_limits),
        loop([this](std::string_view message) { tap->note_internal_error(message); }),
        clock(loop),
        servers(loop, real ? nodes_in_front_of(*real, options.description) : nodes_of(options.description), options) {
    if (real) {
      back_end = upstream::make_back_end(loop, *real, servers.nodes(),
                                         proxies_by_broker(options.description, servers.nodes()));
      upstream_commands.emplace(*real, options.description);
    } else {
      auto fakes = std::make_unique<ModelBackEnd>(options.description, servers.nodes(), clock.timeline(), options.seed);
      model = &fakes->model();
      model->on_warning = options.on_settings_warning;
      back_end = std::move(fakes);
    }
    tap.emplace(journal, clock.timeline(), *back_end, [this] { return clock.now_us(); }, options.seed);
    tap->run_command = [this](std::string_view name, const Json& arguments) {
      run_on_loop(name, for_server(servers.nodes().front().server, name, arguments.as_object()));
    };
    servers.start_all(*tap);
    loop.start(options.wiretap);
  }

  ~Running() {
    loop.call([this] { servers.stop_listening(); });
    loop.stop();
  }

  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

  // `done_upstream` is the result, if a real cluster has run the command already.
  Json run_on_loop(std::string_view name, const Json& arguments, const std::optional<Json>& done_upstream = {}) {
    const auto run = [&] {
      return done_upstream ? *done_upstream : run_command({servers, *tap, clock}, name, arguments);
    };
    return command_wrapper ? command_wrapper(name, arguments, run) : run();
  }

  Journal journal;
  net::Loop loop;  // Outlives all that may hold a link.
  ClusterClock clock;
  Servers servers;
  std::unique_ptr<wire::BackEnd> back_end;
  model::Model* model = nullptr;  // Null in front of a real cluster.
  std::optional<UpstreamCommands> upstream_commands;
  std::optional<faults::Tap> tap;
  CommandWrapper command_wrapper;
};

Cluster::Cluster(ClusterOptions options) {
  check_description(options.description);
  if (options.description.is_null()) {
    options.description.emplace_object();
  }
  if (const std::string cause = unsupported_description(server_of(options.description), options.description);
      !cause.empty()) {
    throw ValueError("", cause);
  }
  std::optional<upstream::Survey> real;
  if (const auto& named = options.upstream) {
    check_description_for_upstream(options.description);
    real = upstream::survey(named->nameserver, named->proxy, named->allow_remote);
    if (has(options.description, "server") && server_of(options.description) != real->server) {
      throw ValueError("/server", "the real cluster is closer to RocketMQ " + std::string(name_of(real->server)));
    }
  }
  running_ = std::make_unique<Running>(options, real);
}

Cluster::~Cluster() = default;

std::string Cluster::nameserver() const {
  return join(addresses_of(running_->servers, wire::Role::nameserver), ";");
}

std::string Cluster::proxy() const {
  return join(addresses_of(running_->servers, wire::Role::proxy), ";");
}

std::string Cluster::proxy_remoting() const {
  std::vector<std::string> addresses;
  for (const wire::Node& node : running_->servers.nodes()) {
    if (node.remoting_advertised) {
      addresses.push_back(node.remoting_advertised->to_string());
    }
  }
  return join(addresses, ";");
}

std::vector<std::string> Cluster::brokers() const {
  return addresses_of(running_->servers, wire::Role::broker);
}

Json Cluster::command(std::string_view name, const Json& arguments) {
  check_command(name, arguments);
  const ServerVersion server = running_->servers.nodes().front().server;
  const Json given = for_server(server, name, arguments.is_null() ? JsonObject() : arguments.as_object());
  if (name == "messages") {
    JsonArray listed;
    for (const StoredMessage& found : find_messages(MessageQuery::from(given))) {
      listed.push_back(found.describe(flag(given, "whole_body")));
    }
    return listed;
  }
  std::optional<Json> done_upstream;
  if (running_->upstream_commands) {
    check_command_for_upstream(name, given);
    done_upstream = running_->upstream_commands->run(name, given);
  }
  Json result;
  running_->loop.call([&] { result = running_->run_on_loop(name, given, done_upstream); });
  return result;
}

void Cluster::between_requests(const std::function<void()>& work) {
  running_->loop.call(work);
}

void Cluster::wrap_commands(CommandWrapper wrapper) {
  running_->loop.call([&] { running_->command_wrapper = std::move(wrapper); });
}

bool Cluster::is_in_front_of_real_cluster() const {
  return running_->upstream_commands.has_value();
}

std::vector<StoredMessage> Cluster::find_messages(const MessageQuery& query) {
  if (running_->upstream_commands) {
    return running_->upstream_commands->find_messages(query);
  }
  std::optional<commands::MessageScan> scan;
  for (bool more = true; more;) {
    running_->loop.call([&] { more = (scan ? *scan : scan.emplace(*running_->model, query)).step(); });
  }
  return std::move(scan->found);
}

std::vector<std::string> Cluster::settings_warnings() {
  std::vector<std::string> warnings;
  if (running_->model != nullptr) {
    running_->loop.call([&] { warnings = running_->model->warnings; });
  }
  return warnings;
}

std::string Cluster::add_mutant(const Json& rule) {
  std::string id;
  running_->loop.call([&] { id = running_->tap->rules.add(rule, faults::Side::mutant); });
  return id;
}

void Cluster::end_polls() {
  running_->loop.call([this] { running_->back_end->end_polls(); });
}

Journal& Cluster::journal() {
  return running_->journal;
}

int64_t Cluster::now_us() const {
  return running_->clock.now_us_from_any_thread();
}

void check_description(const Json& description) {
  if (!description.is_null()) {
    check_schema(description, "cluster.schema.json");
    settings_of(description);
  }
}

std::string certificate_authority_pem() {
  return net::authority_pem();
}

}  // namespace rmqconform
