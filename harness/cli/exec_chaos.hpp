#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

// The faults of `exec --chaos`.
namespace rmqconform::cli {

std::vector<std::string> chaos_kinds();

// What the rule with this id did. Empty for a rule that is not from chaos_rules().
std::string_view chaos_rule_in_words(std::string_view id);

// Reads the value of --chaos, such as "busy,restart". Throws UserError.
std::vector<std::string> chaos_kinds_in(std::string_view list);

// Fault rules for a program of any length. Each is tied to the count of a kind of request. The first requests meet a
// fault, and then the gaps grow.
JsonArray chaos_rules(uint64_t seed, const std::vector<std::string>& kinds);

}  // namespace rmqconform::cli
