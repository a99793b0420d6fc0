#pragma once

#include "harness/control/live_account.hpp"

namespace rmqconform::control {

// The answer to GET /account. With `strict`, a warning fails.
Json account_with_verdict(const LiveAccount::Snapshot& account, const std::vector<std::string>& settings_warnings,
                          bool strict);

}  // namespace rmqconform::control
