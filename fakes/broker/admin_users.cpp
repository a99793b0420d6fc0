// Users (3001 to 3005) and their policies (3006 to 3010), from 5.3 on.
// Differences: source addresses are not checked for their form.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {
namespace {

using model::AccessRule;
using model::Account;

[[noreturn]] void refuse_user_request(const std::string& remark) {
  throw model::Refusal(model::Code::no_permission, remark);
}

model::Accounts& managed_accounts(
    const Request& request, model::Switch model::BrokerSettings::* feature = &model::BrokerSettings::manages_accounts) {
  if (!request.broker.may_use(feature, "a request about users or their policies")) {
    throw model::Refusal(model::Code::system_error, "An system error occurred, please try again later.");
  }
  return request.broker.accounts;
}

std::string user_name(const Request& request) {
  if (request.frame.get("username").empty()) {
    throw model::Refusal(model::Code::invalid_parameter, "The username is blank");
  }
  return std::string(request.frame.get("username"));
}

void require_super_user(const Request& request, model::Code code, std::string_view verb) {
  const Account* caller = model::find_named(request.broker.accounts, request.frame.get("AccessKey"));
  if (caller != nullptr && !caller->is_super) {
    throw model::Refusal(code, fmt::format("The super user can only be {} by super user", verb));
  }
}

Account changed_user(const Request& request, Account account, std::string_view verb) {
  const Json body = request.body();
  const std::string type = lower(text(body, "userType"));
  const std::string status = lower(text(body, "userStatus"));
  if (type == "super") {
    require_super_user(request, model::Code::system_error, verb);
  }
  account.secret = text(body, "password").empty() ? account.secret : text(body, "password");
  account.is_super = type == "super" || (type != "normal" && account.is_super);
  account.is_enabled = status == "enable" || (status != "disable" && account.is_enabled);
  return account;
}

JsonObject user_as_json(const std::string& name, const Account& account) {
  return {{"password", account.secret},
          {"userStatus", account.is_enabled ? "enable" : "disable"},
          {"userType", account.is_super ? "Super" : "Normal"},
          {"username", name}};
}

Answer create_user(Request& request) {
  const std::string name = user_name(request);
  Account account = changed_user(request, {.is_super = false}, "create");
  if (account.secret.empty()) {
    refuse_user_request("password can not be blank");
  }
  if (!managed_accounts(request).emplace(name, std::move(account)).second) {
    refuse_user_request("The user is existed");
  }
  return with_unset_remark(request.success());
}

Answer update_user(Request& request) {
  Account* account = model::find_named(managed_accounts(request), user_name(request));
  if (account == nullptr) {
    refuse_user_request("The user is not exist");
  }
  if (account->is_super) {
    require_super_user(request, model::Code::no_permission, "update");
  }
  *account = changed_user(request, *account, "update");
  return with_unset_remark(request.success());
}

Answer delete_user(Request& request) {
  model::Accounts& accounts = managed_accounts(request);
  if (const auto found = accounts.find(request.frame.get("username")); found != accounts.end()) {
    if (found->second.is_super) {
      require_super_user(request, model::Code::no_permission, "update");
    }
    accounts.erase(found);
  }
  return with_unset_remark(request.success());
}

Answer get_user(Request& request) {
  const std::string name = user_name(request);
  const Account* account = model::find_named(managed_accounts(request), name);
  return with_unset_remark(account != nullptr ? request.success(user_as_json(name, *account)) : request.success());
}

Answer list_users(Request& request) {
  JsonArray users;
  for (const auto& [name, account] : managed_accounts(request)) {
    if (name.find(request.frame.get("filter")) != std::string::npos) {
      users.push_back(user_as_json(name, account));
    }
  }
  return with_unset_remark(users.empty() ? request.success() : request.success(users));
}

// The one of `names` that `written` is in another letter case, or nothing.
std::string canonical(std::string_view written, std::string_view names) {
  for (const std::string_view name : split(names, ' ')) {
    if (lower(name) == lower(written)) {
      return std::string(name);
    }
  }
  return {};
}

std::string canonical_resource(std::string_view written) {
  const std::string_view type = written.substr(0, written.find(':'));
  const std::string known = canonical(type, "Cluster Namespace Topic Group *");
  return known.empty() ? known : known + std::string(written.substr(type.size()));
}

AccessRule read_rule(const Json& entry, bool is_default) {
  AccessRule rule{.resource = canonical_resource(text(entry, "resource")), .is_default = is_default};
  for (const Json& written : items(entry, "actions")) {
    if (std::string action = canonical(as_text(written), "All Any Pub Sub Create Update Delete Get List");
        !action.empty()) {
      rule.actions.push_back(std::move(action));
    }
  }
  rule.source_ips = names_in(member(entry, "sourceIps"));
  const std::string decision = canonical(text(entry, "decision"), "Allow Deny");
  rule.allows = decision == "Allow";
  for (const auto& [is_wrong, remark] : {std::pair{rule.resource.empty(), "The resource is null."},
                                         {rule.actions.empty(), "The actions is empty."},
                                         {std::ranges::count(rule.actions, "Any") != 0, "The actions can not be Any."},
                                         {decision.empty(), "The decision is null or illegal."}}) {
    if (is_wrong) {
      refuse_user_request(remark);
    }
  }
  return rule;
}

// The user that "User:NAME" names.
Account& subject_account(const Request& request, const std::string& remark) {
  const std::string_view subject = request.text("subject");
  Account* account = model::find_named(managed_accounts(request, &model::BrokerSettings::manages_policies),
                                       subject.substr(subject.find(':') + 1));
  if (account == nullptr) {
    refuse_user_request(remark);
  }
  return *account;
}

// Null if no rule's resource has `resource_part` in it.
Json acl_as_json(std::string_view subject, const Account& account, std::string_view resource_part = {}) {
  JsonArray policies;
  for (const bool is_default : {false, true}) {
    JsonArray entries;
    for (const AccessRule& rule : account.rules) {
      if (rule.is_default == is_default && rule.resource.find(resource_part) != std::string::npos) {
        JsonObject entry{{"actions", JsonArray(rule.actions.begin(), rule.actions.end())},
                         {"decision", rule.allows ? "Allow" : "Deny"},
                         {"resource", rule.resource}};
        if (!rule.source_ips.empty()) {
          entry["sourceIps"] = JsonArray(rule.source_ips.begin(), rule.source_ips.end());
        }
        entries.push_back(std::move(entry));
      }
    }
    if (!entries.empty()) {
      policies.push_back(
          JsonObject{{"entries", std::move(entries)}, {"policyType", is_default ? "Default" : "Custom"}});
    }
  }
  return policies.empty() ? Json() : JsonObject{{"policies", std::move(policies)}, {"subject", subject}};
}

Answer update_policies(Request& request) {
  const Json body = request.body();
  if (items(body, "policies").empty()) {
    throw model::Refusal(model::Code::system_error, "The body of acl is null");
  }
  std::vector<AccessRule> rules;
  for (const Json& policy : items(body, "policies")) {
    for (const Json& entry : items(policy, "entries")) {
      rules.push_back(read_rule(entry, lower(text(policy, "policyType")) == "default"));
    }
  }
  Account& account = subject_account(request, fmt::format("The subject of {} is not exist.", request.text("subject")));
  for (AccessRule& rule : rules) {
    const auto same = std::ranges::find_if(account.rules, [&](const AccessRule& old) {
      return old.resource == rule.resource && old.is_default == rule.is_default;
    });
    (same != account.rules.end() ? *same : account.rules.emplace_back()) = std::move(rule);
  }
  return with_unset_remark(request.success());
}

Answer delete_policies(Request& request) {
  Account& account = subject_account(request, "The subject is not exist.");
  if (account.rules.empty()) {
    refuse_user_request("The acl is not exist.");
  }
  const std::string resource = canonical_resource(request.frame.get("resource"));
  const bool is_default = lower(request.frame.get("policyType")) == "default";
  std::erase_if(account.rules, [&](const AccessRule& rule) {
    return resource.empty() || (rule.resource == resource && rule.is_default == is_default);
  });
  return with_unset_remark(request.success());
}

Answer get_policies(Request& request) {
  const Json acl = acl_as_json(request.text("subject"), subject_account(request, "The subject is not exist."));
  return with_unset_remark(acl.is_null() ? request.success() : request.success(acl));
}

Answer list_policies(Request& request) {
  JsonArray acls;
  for (const auto& [name, account] : managed_accounts(request, &model::BrokerSettings::manages_policies)) {
    const std::string subject = "User:" + name;
    if (Json acl = acl_as_json(subject, account, request.frame.get("resourceFilter"));
        !acl.is_null() && subject.find(request.frame.get("subjectFilter")) != std::string::npos) {
      acls.push_back(std::move(acl));
    }
  }
  return with_unset_remark(acls.empty() ? request.success() : request.success(acls));
}

}  // namespace

Handlers admin_users_handlers() {
  return {
      {wire::code_of("AUTH_CREATE_USER"), create_user},    {wire::code_of("AUTH_UPDATE_USER"), update_user},
      {wire::code_of("AUTH_DELETE_USER"), delete_user},    {wire::code_of("AUTH_GET_USER"), get_user},
      {wire::code_of("AUTH_LIST_USER"), list_users},       {wire::code_of("AUTH_CREATE_ACL"), update_policies},
      {wire::code_of("AUTH_UPDATE_ACL"), update_policies}, {wire::code_of("AUTH_DELETE_ACL"), delete_policies},
      {wire::code_of("AUTH_GET_ACL"), get_policies},       {wire::code_of("AUTH_LIST_ACL"), list_policies},
  };
}

}  // namespace rmqconform::broker
