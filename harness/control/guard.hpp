#pragma once

#include <optional>
#include <string>

#include "harness/control/http.hpp"

namespace rmqconform::control {

// Refuses what a web page could have sent, and, if there is a token, whatever lacks it.
std::optional<Response> refusal_of(const Request& request, const std::string& token);

}  // namespace rmqconform::control
