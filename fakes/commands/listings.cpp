// The commands that list topics and clients.
#include <set>

#include "base/text.hpp"
#include "fakes/commands/fake_servers.hpp"
#include "fakes/commands/handlers.hpp"

namespace rmqconform::commands {
namespace {

std::string permission_letters(int32_t bits) {
  const std::string letters =
      std::string(model::permission::readable(bits) ? "r" : "") + (model::permission::writable(bits) ? "w" : "");
  return letters.empty() ? "none" : letters;
}

void add_once(Json& list, std::string_view item) {
  if (std::ranges::count(list.as_array(), Json(item)) == 0) {
    list.as_array().emplace_back(item);
  }
}

// One client has an entry for each protocol that it speaks.
using ClientTable = std::map<std::pair<std::string, std::string>, JsonObject>;

JsonObject& client_entry(ClientTable& table, const std::string& id, const std::string& protocol,
                         const std::string& node) {
  JsonObject& entry = table
                          .try_emplace({id, protocol}, JsonObject{{"client_id", id},
                                                                  {"protocol", protocol},
                                                                  {"nodes", JsonArray()},
                                                                  {"producer_groups", JsonArray()},
                                                                  {"consumer_groups", JsonArray()},
                                                                  {"topics", JsonArray()}})
                          .first->second;
  add_once(entry["nodes"], node);
  return entry;
}

JsonObject& remoting_entry(ClientTable& table, const broker::Client& client, const std::string& node) {
  JsonObject& entry = client_entry(table, client.id, "remoting", node);
  entry["language"] = client.language;
  entry["version"] = client.version;
  if (client.peer) {
    entry.emplace("address", client.peer->address().to_string());
  }
  return entry;
}

}  // namespace

Json list_topics(model::Model& model, const Json& /*arguments*/) {
  std::map<std::string, JsonObject> topics;
  for (const model::Broker& holder : model.brokers) {
    for (const auto& [name, config] : holder.topics()) {
      if (holder.is_system_topic(name)) {
        continue;
      }
      JsonObject& entry = topics
                              .try_emplace(name, JsonObject{{"name", name},
                                                            {"type", lower(name_of(config.type()))},
                                                            {"queues", config.read_queues},
                                                            {"permission", permission_letters(config.permission)},
                                                            {"routed", !model.route(name).empty()},
                                                            {"brokers", JsonArray()},
                                                            {"messages", 0},
                                                            {"delayed", 0}})
                              .first->second;
      entry["brokers"].as_array().emplace_back(holder.name);
      entry["delayed"].as_int64() += holder.delays.waiting_for(name);
      for (const auto& [queue_id, queue] : holder.store.queues(name)) {
        entry["messages"].as_int64() += queue.size() - queue.redeliveries();
      }
    }
  }
  JsonArray listed;
  for (auto& [name, entry] : topics) {
    listed.push_back(std::move(entry));
  }
  return listed;
}

Json list_clients(FakeServers& servers, const Json& /*arguments*/) {
  ClientTable table;
  for (const auto& [node_name, node] : servers.brokers) {
    for (const auto& [group_name, producers] : node.clients.producer_groups()) {
      for (const auto& [id, client] : producers) {
        add_once(remoting_entry(table, client, node_name)["producer_groups"], group_name);
      }
    }
    for (const auto& [group_name, consumers] : node.clients.consumer_groups()) {
      for (const auto& [id, client] : consumers.members) {
        JsonObject& entry = remoting_entry(table, client, node_name);
        add_once(entry["consumer_groups"], group_name);
        for (const auto& [topic_name, subscription] : consumers.subscriptions) {
          add_once(entry["topics"], topic_name);
        }
      }
    }
  }
  for (const proxy::ConnectedClient& client : servers.proxies.clients()) {
    JsonObject& entry = client_entry(table, client.id, "grpc", client.node);
    entry.insert({{"language", client.language},
                  {"version", client.version},
                  {"address", client.address},
                  {"type", client.type}});
    entry["topics"] = JsonArray(client.topics.begin(), client.topics.end());
    if (!client.group.empty()) {
      add_once(entry["consumer_groups"], client.group);
    }
  }
  JsonArray listed;
  for (auto& [key, entry] : table) {
    listed.push_back(std::move(entry));
  }
  return listed;
}

}  // namespace rmqconform::commands
