#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "fakes/model/names.hpp"

namespace rmqconform::model {

// One entry of a policy, in the terms of 5.x. The permissions of 4.x are translated to these.
struct AccessRule {
  std::string resource;              // "Topic:Orders", "Group:billing-*", "Cluster:*" or "*".
  std::vector<std::string> actions;  // Such as "Pub", "Sub" or "All".
  std::vector<std::string> source_ips;
  bool allows = true;
  bool is_default = false;  // It counts only if no other rule matches.
};

struct Account {
  std::string secret;
  bool is_super = true;  // It may do everything.
  bool is_enabled = true;
  std::vector<AccessRule> rules;
  JsonObject plain_acl;  // On 4.x, the account as the admin tools wrote it.

  // The real server's remark, or nothing if the action is allowed.
  std::string refusal(std::string_view access_key, std::string_view resource, std::string_view action,
                      const std::string& source_ip) const;
};

using Accounts = SortedByName<Account>;  // By access key.

// Such as "Topic:Orders" and "Group:Billing". Either name may be empty, and a retry topic stands for its group.
std::vector<std::string> resources_named(std::string_view topic, std::string_view group);

// `pattern` is an address, a CIDR block, or an address with `*` in it.
bool address_matches(std::string_view pattern, const std::string& ip);

}  // namespace rmqconform::model
