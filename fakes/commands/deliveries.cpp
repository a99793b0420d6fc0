// Commands that make messages deliverable: once more, or sooner.
#include <fmt/core.h>

#include <set>

#include "fakes/commands/fake_servers.hpp"
#include "fakes/commands/handlers.hpp"
#include "fakes/commands/message_scan.hpp"

namespace rmqconform::commands {
namespace {

bool has_read(const model::Progress& progress, int64_t offset) {
  return offset < std::max(progress.committed.value_or(0), progress.pulled.value_or(0));
}

// By `group`, or by any group if that is empty.
bool was_delivered(const model::Store& store, const Message& message, std::string_view group) {
  const auto [queue, offset] = store.place_for_consumers(message);
  return std::ranges::any_of(queue->groups(), [&, offset = offset](const auto& entry) {
    return (group.empty() || entry.first == group) && has_read(entry.second, offset);
  });
}

}  // namespace

Json redeliver(model::Model& model, const Json& arguments) {
  MessageQuery query = MessageQuery::from(arguments);
  const size_t limit = std::exchange(query.limit, SIZE_MAX);
  const std::string group_name = text(arguments, "group");
  const bool is_named = !query.id.empty() || !query.key.empty();
  if (!group_name.empty()) {
    require_group(model, group_name);
  }
  MessageScan scan(model, query);
  while (scan.step()) {
  }
  std::set<std::pair<std::string, std::string>> done;  // By topic and id.
  for (const auto& [broker_name, message] : scan.found) {
    model::Broker& holder = *model.find_broker(broker_name);
    const bool is_copy = holder.is_system_topic(message->topic) || message->topic.starts_with(model::retry_prefix) ||
                         message->topic.starts_with(model::dead_letter_prefix);
    if (done.size() < limit && (!is_copy || message->topic == query.topic) &&
        (is_named || was_delivered(holder.store, *message, group_name)) &&
        done.emplace(message->topic, id_of(*message)).second) {
      Message copy = *message;
      copy.properties.set("UNIQ_KEY", id_of(*message));
      holder.append(std::move(copy), group_name);
    }
  }
  if (is_named && done.empty()) {
    const std::string_view field = query.id.empty() ? "key" : "id";
    throw ValueError(fmt::format("/{}", field),
                     fmt::format("no stored message has the {} \"{}\"", field, text(arguments, field)));
  }
  return JsonObject{{"redelivered", std::ssize(done)}};
}

Json end_invisibility(FakeServers& servers, const Json& /*arguments*/) {
  // A proxy would go on hiding the messages of a reply that its push consumer never got.
  servers.proxies.stop_renewing();
  int64_t messages = 0;
  int64_t retries = 0;
  int64_t locks = 0;
  for (model::Broker& state : servers.model.brokers) {
    messages += state.pops.end_invisibility();
    retries += state.delays.deliver_retries_now();
  }
  for (auto& [name, node] : servers.brokers) {
    locks += node.unlock_queues_of_gone_clients();
  }
  return JsonObject{{"messages", messages}, {"retries", retries}, {"locks", locks}};
}

}  // namespace rmqconform::commands
