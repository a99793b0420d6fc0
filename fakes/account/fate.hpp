#pragma once

#include <string>
#include <string_view>

namespace rmqconform::account {

// Where the traffic leaves one message.
struct Fate {
  // At the broker: stored, stored_twice, never_stored, resent, unconfirmed, transaction_open, rolled_back or recalled.
  // For a group: consumed, waiting, skipped, filtered, dead_lettered or unknown.
  std::string_view state;
  std::string text;
  std::string group;  // Empty for the fate at the broker.
};

}  // namespace rmqconform::account
