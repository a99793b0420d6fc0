#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "fakes/model/model.hpp"

// The commands of docs/reference/cluster.md that need only the model. Their arguments fit their schemas. Each throws
// ValueError, and then has changed nothing.
namespace rmqconform::commands {

// config_commands.cpp
Json topic(model::Model& model, const Json& arguments);
Json delete_topic(model::Model& model, const Json& arguments);
Json group(model::Model& model, const Json& arguments);
Json broker(model::Model& model, const Json& arguments);

// store_commands.cpp
Json inject(model::Model& model, const Json& arguments);
Json messages(model::Model& model, const Json& arguments);
Json offsets(model::Model& model, const Json& arguments);
Json set_offset(model::Model& model, const Json& arguments);

// Reading arguments and writing results, which commands to a real cluster do in the same way.
int32_t permission_in(const Json& arguments, int32_t current);
Message injected_message(const Json& arguments, int64_t now_ms);
void require_queue(const std::string& topic, int64_t queues, const std::string& broker, int64_t queue_id);
JsonObject listed_message(const std::string& broker, const Message& message);
JsonObject listed_offset(const std::string& topic, const std::string& broker, int queue, int64_t offset, int64_t end);

model::Broker& broker_named(model::Model& model, std::string_view name, const std::string& pointer);
// The brokers that have the topic named under `key`: the one under "broker", or else all. Never none.
std::vector<model::Broker*> brokers_with_topic(model::Model& model, const Json& arguments, std::string_view key);

// Runs `change`, and makes the model's refusal an error about the argument at `pointer`.
template <class Change>
decltype(auto) blaming(const std::string& pointer, Change&& change) {
  try {
    return std::forward<Change>(change)();
  } catch (const model::Refusal& refused) {
    throw ValueError(pointer, refused.what());
  }
}

}  // namespace rmqconform::commands
