#pragma once

#include <memory>
#include <vector>

#include "base/timeline.hpp"
#include "fakes/wire/back_end.hpp"

namespace rmqconform {

// The nodes that a description asks for, in order, with no addresses yet.
std::vector<wire::Node> nodes_of(const Json& description);

// The fake servers on one model. `description` fits its schema; one that contradicts itself throws ValueError.
std::unique_ptr<wire::BackEnd> make_model_back_end(const Json& description, const std::vector<wire::Node>& nodes,
                                                   Timeline& timeline, uint64_t seed);

}  // namespace rmqconform
