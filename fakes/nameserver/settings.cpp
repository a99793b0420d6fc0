// The key-value settings (100 to 102, 219), where the admin tools note ordered topics. As on a stock NameServer, they
// have no effect on routes. And the NameServer's own configuration (319).
// Differences: the configuration lists only the four keys that have a meaning here.
#include <fmt/core.h>
#include <boost/json/value_from.hpp>

#include "fakes/nameserver/handlers.hpp"

namespace rmqconform::nameserver {
namespace {

constexpr auto no_such_setting = static_cast<int32_t>(model::Code::query_not_found);

wire::Frame put_setting(Node& node, const wire::Frame& request) {
  if (request.find("namespace") == nullptr || request.find("key") == nullptr) {
    return wire::reply_to(request, static_cast<int32_t>(model::Code::system_error), "namespace or key is null");
  }
  model::entry_named(model::entry_named(node.settings, request.get("namespace")), request.get("key")) =
      request.get("value");
  return wire::reply_to(request);
}

wire::Frame get_setting(Node& node, const wire::Frame& request) {
  const auto* table = model::find_named(node.settings, request.get("namespace"));
  const std::string* value = table != nullptr ? model::find_named(*table, request.get("key")) : nullptr;
  if (value == nullptr) {
    return wire::reply_to(
        request, no_such_setting,
        fmt::format("No config item, Namespace: {} Key: {}", request.get("namespace"), request.get("key")));
  }
  return wire::reply_to(request).set("value", *value);
}

wire::Frame delete_setting(Node& node, const wire::Frame& request) {
  if (auto* table = model::find_named(node.settings, request.get("namespace"))) {
    table->erase(std::string(request.get("key")));
  }
  return wire::reply_to(request);
}

wire::Frame list_settings(Node& node, const wire::Frame& request) {
  const auto* table = model::find_named(node.settings, request.get("namespace"));
  if (table == nullptr) {
    return wire::reply_to(request, no_such_setting,
                          fmt::format("No config item, Namespace: {}", request.get("namespace")));
  }
  return reply_with(request, JsonObject{{"table", boost::json::value_from(*table)}});
}

wire::Frame own_config(Node& node, const wire::Frame& request) {
  wire::Frame answer = wire::reply_to(request);
  answer.body = Bytes(
      fmt::format("clusterTest=false\nlistenPort={}\norderMessageEnable=false\nproductEnvName=center\n", node.port));
  return answer;
}

}  // namespace

Handlers settings_handlers() {
  return {
      {wire::code_of("PUT_KV_CONFIG"), put_setting},       {wire::code_of("GET_KV_CONFIG"), get_setting},
      {wire::code_of("DELETE_KV_CONFIG"), delete_setting}, {wire::code_of("GET_KVLIST_BY_NAMESPACE"), list_settings},
      {wire::code_of("GET_NAMESRV_CONFIG"), own_config},
  };
}

}  // namespace rmqconform::nameserver
