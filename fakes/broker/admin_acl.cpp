// The accounts of 4.x (50 to 54).
// Differences: there is no file behind them; and a trusted address may have `*` in it, but no range or list.
#include <fmt/core.h>

#include "base/text.hpp"
#include "fakes/broker/attributes.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {
namespace {

bool has_acl(const Request& request) {
  return request.broker.may_use(&model::BrokerSettings::manages_accounts, "a request about accounts");
}

void require_acl(const Request& request, model::Code code) {
  if (!has_acl(request)) {
    throw model::Refusal(code, "aclEnable is false");
  }
}

// `granted` is such as "PUB|SUB" or "DENY".
void add_plain_rules(model::Account& account, const std::string& resource, std::string_view granted, bool is_default) {
  for (const char* action : {"Pub", "Sub"}) {
    account.rules.push_back({.resource = resource,
                             .actions = {action},
                             .allows = granted.find(upper(action)) != std::string_view::npos,
                             .is_default = is_default});
  }
}

model::Account plain_account(const Json& config) {
  const bool names_resources = !items(config, "topicPerms").empty() || !items(config, "groupPerms").empty();
  model::Account account{.secret = text(config, "secretKey"),
                         .is_super = flag(config, "admin") && !names_resources,
                         .plain_acl = config.as_object()};
  if (flag(config, "admin")) {
    account.rules.push_back({.resource = "*", .actions = {"Create", "Update", "Delete", "Get"}});
  }
  for (const std::string kind : {"Topic", "Group"}) {
    add_plain_rules(account, kind + ":*", text(config, "default" + kind + "Perm"), true);
    for (const Json& entry : items(config, lower(kind) + "Perms")) {
      const std::vector<std::string_view> halves = split(as_text(entry), '=');
      add_plain_rules(account, fmt::format("{}:{}", kind, halves.front()), halves.back(), false);
    }
  }
  return account;
}

JsonObject plain_config(const std::string& access_key, const model::Account& account) {
  return account.plain_acl.empty()
             ? JsonObject{{"accessKey", access_key}, {"admin", account.is_super}, {"secretKey", account.secret}}
             : account.plain_acl;
}

Answer update_account(Request& request) {
  constexpr size_t shortest_key = 7;
  require_acl(request, model::Code::acl_update_failed);
  const std::string access_key(request.text("accessKey"));
  const std::string_view secret = request.frame.get("secretKey");
  if (access_key.size() < shortest_key || (!secret.empty() && secret.size() < shortest_key)) {
    throw model::Refusal(model::Code::acl_update_failed,
                         fmt::format("The accessKey={} and secretKey={} cannot be null and length should longer than 6",
                                     access_key, secret));
  }
  const model::Account* old = model::find_named(request.broker.accounts, access_key);
  JsonObject config = old != nullptr ? plain_config(access_key, *old) : JsonObject{{"accessKey", access_key}};
  config["admin"] = request.flag("admin");
  for (const char* key : {"secretKey", "whiteRemoteAddress", "defaultTopicPerm", "defaultGroupPerm"}) {
    if (!request.frame.get(key).empty()) {
      config[key] = request.frame.get(key);
    }
  }
  for (const char* key : {"topicPerms", "groupPerms"}) {
    if (const std::string* listed = request.frame.find(key)) {
      std::vector<std::string_view> entries = split(*listed, ',');
      std::erase_if(entries, [](std::string_view entry) { return split(entry, '=').size() != 2; });
      config[key] = JsonArray(entries.begin(), entries.end());
    }
  }
  request.broker.accounts[access_key] = plain_account(config);
  return request.success();
}

Answer delete_account(Request& request) {
  require_acl(request, model::Code::acl_delete_failed);
  const std::string access_key(request.text("accessKey"));
  if (request.broker.accounts.erase(access_key) == 0) {
    throw model::Refusal(
        model::Code::acl_delete_failed,
        fmt::format("The accesskey[{}] corresponding to accessConfig has been deleted failed.", access_key));
  }
  return request.success();
}

Answer update_trusted_addresses(Request& request) {
  require_acl(request, model::Code::white_list_update_failed);
  const std::vector<std::string_view> addresses = split(request.text("globalWhiteAddrs"), ',');
  request.broker.trusted_addresses.assign(addresses.begin(), addresses.end());
  return request.success();
}

// Without access control, the real broker answers neither of these two.
Answer acl_version(Request& request) {
  if (!has_acl(request)) {
    return std::nullopt;
  }
  const JsonObject version = data_version(request, request.node.started_ms);
  return request.success()
      .set("version", compact(version))
      .set("allAclFileVersion", compact(JsonObject{{"plain_acl.yml", version}}))
      .set("brokerAddr", request.node.address().to_string())
      .set("brokerName", request.broker.name)
      .set("clusterName", request.broker.model.settings.cluster_name);
}

Answer list_accounts(Request& request) {
  if (!has_acl(request)) {
    return std::nullopt;
  }
  JsonArray accounts;
  for (const auto& [access_key, account] : request.broker.accounts) {
    accounts.push_back(plain_config(access_key, account));
  }
  const std::vector<std::string>& trusted = request.broker.trusted_addresses;
  return request.success(JsonObject{{"globalWhiteAddrs", JsonArray(trusted.begin(), trusted.end())},
                                    {"plainAccessConfigs", std::move(accounts)}});
}

}  // namespace

Handlers admin_acl_handlers() {
  return {
      {wire::code_of("UPDATE_AND_CREATE_ACL_CONFIG"), update_account},
      {wire::code_of("DELETE_ACL_CONFIG"), delete_account},
      {wire::code_of("GET_BROKER_CLUSTER_ACL_INFO"), acl_version},
      {wire::code_of("UPDATE_GLOBAL_WHITE_ADDRS_CONFIG"), update_trusted_addresses},
      {wire::code_of("GET_BROKER_CLUSTER_ACL_CONFIG"), list_accounts},
  };
}

}  // namespace rmqconform::broker
