#pragma once

#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "fakes/journal/exchange.hpp"

// The `edit_request` and `edit_reply` actions. `edits` is {"remoting": {PATH: VALUE}, "grpc": {PATH: VALUE}}.
namespace rmqconform::faults {

// Sets the value at a dotted path, or removes it if `value` is null. A list on the way stands for each of its items,
// unless the next part is an index.
void set_path(Json& target, std::string_view path, const Json& value);

// Throws ValueError at a path or value that no message of these operations can have.
void check_edits(const Json& edits, wire::Direction direction, const std::vector<std::string_view>& operations);

void edit_request(Exchange& exchange, const Json& edits);
void edit_replies(const Exchange& exchange, std::vector<Bytes>& replies, const Json& edits);

}  // namespace rmqconform::faults
