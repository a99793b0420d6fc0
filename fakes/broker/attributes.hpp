#pragma once

#include <cstdint>
#include <string_view>

#include "base/json.hpp"
#include "fakes/broker/request.hpp"
#include "fakes/model/config.hpp"

// The attributes of topics and groups, which admin requests change by "+name" and "-name".
namespace rmqconform::broker {

enum class AttributeOwner : uint8_t { topic, group };

// From "+name=value,-name". Throws Refusal.
JsonObject parse_attribute_changes(std::string_view changes);
// `current` is null for a new topic or group. Throws Refusal.
model::Attributes change_attributes(AttributeOwner owner, const model::Attributes* current, const JsonObject& changes);
JsonObject to_json(const model::Attributes& attributes);

// What admin replies give as the version of a table.
JsonObject data_version(const Request& request, int64_t time_ms);

}  // namespace rmqconform::broker
