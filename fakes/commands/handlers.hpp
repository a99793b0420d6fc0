#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "fakes/model/model.hpp"
#include "fakes/wire/back_end.hpp"

// The commands of docs/reference/cluster.md that act on the fake servers; fake_servers.cpp has their table. Their
// arguments fit their schemas. Each throws ValueError, and then has changed nothing.
namespace rmqconform::commands {

struct FakeServers;

// config.cpp
Json topic(model::Model& model, const Json& arguments);
Json delete_topic(model::Model& model, const Json& arguments);
Json group(model::Model& model, const Json& arguments);
Json broker(model::Model& model, const Json& arguments);

// inject.cpp
Json inject(model::Model& model, const Json& arguments);

// offsets.cpp
Json offsets(model::Model& model, const Json& arguments);
Json set_offset(model::Model& model, const Json& arguments);

// deliveries.cpp
Json redeliver(model::Model& model, const Json& arguments);
Json end_invisibility(FakeServers& servers, const Json& arguments);

// listings.cpp
Json list_topics(model::Model& model, const Json& arguments);
Json list_clients(FakeServers& servers, const Json& arguments);

// group_progress.cpp
Json list_groups(FakeServers& servers, const Json& arguments);

// clients.cpp
Json push(FakeServers& servers, const Json& arguments);
Json set_member(FakeServers& servers, const Json& arguments);
Json forget(FakeServers& servers, const Json& arguments);

// Reading arguments and writing results, which commands to a real cluster do in the same way.
int32_t permission_in(const Json& arguments, int32_t current);
Message injected_message(const Json& arguments, int64_t now_ms);
void require_queue(const std::string& topic, int64_t queues, const std::string& broker, int64_t queue_id);
JsonObject listed_offset(const std::string& topic, const std::string& broker, int queue, int64_t offset, int64_t end);

// Throws a ValueError that calls the name an unknown `kind`.
size_t index_of_node(const std::vector<wire::Node>& nodes, std::string_view name, std::string_view kind = "node");
// The nodes under `key`, a name or a list of them; all of them if it is absent.
std::vector<wire::Node> nodes_named_in(const Json& arguments, std::string_view key,
                                       const std::vector<wire::Node>& nodes);
model::Broker& broker_named(model::Model& model, std::string_view name, const std::string& pointer);
std::vector<model::Broker*> holders_of(model::Model& model, std::string_view topic);
// The brokers that have the topic named under `key`: the one under "broker", or else all. Never none.
std::vector<model::Broker*> brokers_with_topic(model::Model& model, const Json& arguments, std::string_view key);

// Throws ValueError at "/group" if no broker has it.
void require_group(const model::Model& model, const std::string& name);

// Runs `change`, and makes the model's refusal an error about the argument at `pointer`.
template <class Change>
decltype(auto) refusal_at(const std::string& pointer, Change&& change) {
  try {
    return std::forward<Change>(change)();
  } catch (const model::Refusal& refused) {
    throw ValueError(pointer, refused.what());
  }
}

}  // namespace rmqconform::commands
