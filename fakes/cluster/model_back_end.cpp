#include "fakes/cluster/model_back_end.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "fakes/broker/handlers.hpp"
#include "fakes/broker/push.hpp"
#include "fakes/cluster/description.hpp"
#include "fakes/cluster/state_commands.hpp"
#include "fakes/nameserver/node.hpp"
#include "fakes/proxy/proxies.hpp"

namespace rmqconform {
namespace {

using StateCommand = std::pair<std::string_view, Json (*)(model::Model&, const Json&)>;
constexpr auto state_commands = std::to_array<StateCommand>({
    {"topic", commands::topic},
    {"delete_topic", commands::delete_topic},
    {"group", commands::group},
    {"broker", commands::broker},
    {"inject", commands::inject},
    {"messages", commands::messages},
    {"offsets", commands::offsets},
    {"set_offset", commands::set_offset},
});

class ModelBackEnd final : public wire::BackEnd {
 public:
  ModelBackEnd(Json description, std::vector<wire::Node> nodes, Timeline& timeline, uint64_t seed)
      : description_(std::move(description)),
        nodes_(std::move(nodes)),
        model_(settings_of(description_), timeline, seed) {
    add_brokers(model_, description_, nodes_);
    configure_brokers(model_, description_);
    for (const wire::Node& node : nodes_) {
      if (node.role == wire::Role::nameserver) {
        nameservers_.try_emplace(node.name, model_);
      } else if (node.role == wire::Role::broker) {
        brokers_.try_emplace(node.name, *model_.find_broker(node.broker), node.broker_id);
      }
    }
    model_.transaction_checkers.emplace_back([this](model::Broker& asking, const Message& half) {
      return broker::check_transaction(brokers_.at(asking.name), half);
    });
  }

  wire::RemotingService& remoting(const wire::Node& node) override {
    if (node.role == wire::Role::nameserver) {
      return nameservers_.at(node.name);
    }
    return brokers_.at(node.name);
  }

  wire::GrpcService& grpc(const wire::Node& node) override { return proxies_.service(node.name); }

  Json command(std::string_view name, const Json& arguments) override {
    if (const auto* found = std::ranges::find(state_commands, name, &StateCommand::first);
        found != state_commands.end()) {
      return found->second(model_, arguments);
    }
    if (name == "push") {
      return JsonObject{{"sent", push(arguments)}};
    }
    if (name == "member") {
      set_member(arguments);
    } else if (name == "forget") {
      forget(arguments);
    } else if (name == "reset") {
      reset();
    } else {
      throw ValueError("", "the fake servers have no command \"" + std::string(name) + "\"");
    }
    return JsonObject();
  }

  void end_polls() override {
    for (model::Broker& state : model_.brokers) {
      state.waiters.end_polls();
    }
  }

 private:
  int64_t push(const Json& arguments) {
    int64_t sent = 0;
    for (const wire::Node& node : nodes_named_in(arguments, "node", nodes_)) {
      if (node.role == wire::Role::broker) {
        sent += broker::push(brokers_.at(node.name), arguments);
      } else if (node.role == wire::Role::proxy) {
        sent += proxies_.push(node.name, arguments);
      }
    }
    return sent;
  }

  void set_member(const Json& arguments) {
    for (auto& [name, node] : brokers_) {
      if (flag(arguments, "present", true)) {
        node.clients.add_silent_member(text(arguments, "group"), text(arguments, "client_id"));
      } else {
        node.clients.remove_consumer(text(arguments, "group"), text(arguments, "client_id"));
      }
    }
  }

  void forget(const Json& arguments) {
    for (const wire::Node& node : nodes_named_in(arguments, "node", nodes_)) {
      if (node.role == wire::Role::broker) {
        brokers_.at(node.name).forget();
      } else if (node.role == wire::Role::proxy) {
        proxies_.forget(node.name);
      }
    }
  }

  void reset() {
    std::set<std::string, std::less<>> being_read;
    for (const auto& [name, node] : brokers_) {
      node.clients.add_topics_being_read(being_read);
    }
    model_.reset([&](std::string_view topic) { return being_read.contains(topic); });
    configure_brokers(model_, description_);
    for (auto& [name, node] : nameservers_) {
      node.settings.clear();
    }
    for (auto& [name, node] : brokers_) {
      node.after_reset();
    }
    proxies_.reset();
  }

  const Json description_;
  const std::vector<wire::Node> nodes_;
  model::Model model_;
  std::map<std::string, nameserver::Node> nameservers_;
  std::map<std::string, broker::Node> brokers_;
  proxy::Proxies proxies_{model_, nodes_};
};

}  // namespace

std::unique_ptr<wire::BackEnd> make_model_back_end(const Json& description, const std::vector<wire::Node>& nodes,
                                                   Timeline& timeline, uint64_t seed) {
  return std::make_unique<ModelBackEnd>(description, nodes, timeline, seed);
}

}  // namespace rmqconform
