// Signatures and permissions.
// Differences: a request that only reads, such as for an offset or a statistic, needs no permission.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "fakes/broker/handlers.hpp"
#include "fakes/wire/heartbeat.hpp"
#include "fakes/wire/message_requests.hpp"
#include "fakes/wire/operations.hpp"

namespace rmqconform::broker {
namespace {

struct NeededAction {
  std::string_view operation;
  std::string_view action;
  bool is_on_cluster = false;  // Otherwise on the request's topic and group.
};

constexpr auto needed_actions = std::to_array<NeededAction>({
    {"send", "Pub"},
    {"recall", "Pub"},
    {"receive", "Sub"},
    {"ack", "Sub"},
    {"change_invisible", "Sub"},
    {"send_back", "Sub"},
    {"commit", "Sub"},
    {"query_offset", "Sub"},
    {"members", "Sub"},
    {"heartbeat", "Sub"},
    {"query_message", "Sub"},
    {"create_topic", "Create"},
    {"delete_topic", "Delete"},
    {"create_group", "Create"},
    {"delete_group", "Delete"},
    {"update_config", "Update", true},
    {"create_user", "Update", true},
    {"update_user", "Update", true},
    {"delete_user", "Update", true},
    {"update_acl", "Update", true},
    {"delete_acl", "Update", true},
    {"update_white_list", "Update", true},
    {"get_user", "Get", true},
    {"list_users", "Get", true},
    {"get_acl", "Get", true},
    {"list_acls", "Get", true},
});

constexpr auto group_keys = std::to_array<std::string_view>({"consumerGroup", "group", "groupName"});

[[noreturn]] void refuse_access(const Request& request, const std::string& remark, const std::string& remark_of_4) {
  if (request.dialect().has_plain_acl) {
    throw model::Refusal(model::Code::system_error, "org.apache.rocketmq.acl.common.AclException: " + remark_of_4);
  }
  throw model::Refusal(model::Code::no_permission, remark);
}

std::string expected_signature(const wire::Frame& request, const std::string& secret) {
  // Clients before 4.9.4 add this field after signing.
  constexpr int32_t signs_every_field_since = 401;
  const bool is_old = request.version < signs_every_field_since;
  auto fields = request.fields;
  std::ranges::sort(fields);
  std::string content;
  for (const auto& [key, value] : fields) {
    if (key != "Signature" && !(is_old && key == "_UNIQUE_KEY_QUERY")) {
      content += value;
    }
  }
  content += request.body.view();
  return to_base64(hmac_sha1(secret, content));
}

std::vector<std::string> resources_of(const Request& request, const NeededAction& needed) {
  const wire::Frame& frame = request.frame;
  if (needed.is_on_cluster) {
    return {"Cluster:" + request.broker.model.settings.cluster_name};
  }
  if (needed.operation == "send") {
    return model::resources_named(wire::send_field(frame, "b", "topic"), "");
  }
  if (needed.operation == "create_group") {
    return model::resources_named("", text(request.body(), "groupName", "*"));
  }
  if (needed.operation != "heartbeat") {
    const auto* key =
        std::ranges::find_if(group_keys, [&](std::string_view one) { return frame.find(one) != nullptr; });
    return model::resources_named(frame.get("topic"), key != group_keys.end() ? frame.get(*key) : "");
  }
  std::vector<std::string> resources;
  const Json body = request.body();
  for (const Json& written : items(body, "consumerDataSet")) {
    const wire::ConsumerData data(written);
    for (const auto& subscription : data.subscriptions) {
      std::ranges::copy(model::resources_named(subscription.topic, data.group), std::back_inserter(resources));
    }
  }
  return resources;
}

void check_permissions(const Request& request, std::string_view access_key, const model::Account& account) {
  const auto* needed =
      std::ranges::find(needed_actions, wire::operation_of(request.frame.code), &NeededAction::operation);
  if (needed == needed_actions.end() || account.is_super) {
    return;
  }
  for (const std::string& resource : resources_of(request, *needed)) {
    const bool is_retry = needed->action == "Pub" && resource.starts_with("Group:");
    const std::string refusal =
        account.refusal(access_key, resource, is_retry ? "Sub" : needed->action, request.peer->address().host);
    if (refusal.empty()) {
      continue;
    }
    const size_t colon = resource.find(':');
    refuse_access(request, refusal,
                  needed->action == "Pub" || needed->action == "Sub"
                      ? fmt::format("No default permission for {}:{}", lower(resource.substr(0, colon)),
                                    resource.substr(colon + 1))
                      : fmt::format("Need admin permission for request code={}, but accessKey={} is not",
                                    request.frame.code, access_key));
  }
}

}  // namespace

void check_access(const Request& request) {
  const model::Broker& broker = request.broker;
  const auto is_ours = [&](std::string_view pattern) {
    return model::address_matches(pattern, request.peer->address().host);
  };
  if (!broker.requires_signatures() || std::ranges::any_of(broker.trusted_addresses, is_ours)) {
    return;
  }
  const std::string_view access_key = request.frame.get("AccessKey");
  if (access_key.empty()) {
    refuse_access(request, "username cannot be null.", "No accessKey is configured");
  }
  const model::Account* account = model::find_named(broker.accounts, access_key);
  if (account == nullptr || !account->is_enabled) {
    refuse_access(request, fmt::format("User:{} is {}.", access_key, account == nullptr ? "not found" : "disabled"),
                  fmt::format("No acl config for {}", access_key));
  }
  if (const Json* trusted = account->plain_acl.if_contains("whiteRemoteAddress");
      trusted != nullptr && std::ranges::any_of(split(as_text(*trusted), ','), is_ours)) {
    return;
  }
  if (request.frame.get("Signature") != expected_signature(request.frame, account->secret)) {
    refuse_access(request, "check signature failed.",
                  fmt::format("Check signature failed for accessKey={}", access_key));
  }
  if (broker.settings.authorization) {
    check_permissions(request, access_key, *account);
  }
}

}  // namespace rmqconform::broker
