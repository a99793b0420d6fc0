#include <fmt/format.h>

#include <atomic>

#include "base/text.hpp"
#include "fakes/probe/grpc_client.hpp"

namespace rmqconform::probe {
namespace {

JsonObject resource(std::string_view name) {
  return {{"name", name}};
}

JsonObject seconds(int64_t count) {
  return {{"seconds", count}};
}

JsonObject every_tag() {
  return {{"type", "TAG"}, {"expression", "*"}};
}

}  // namespace

Json settings_command(std::string_view client_type, std::string_view topic, std::string_view group) {
  JsonObject settings = {{"client_type", client_type}, {"request_timeout", seconds(3)}};
  if (group.empty()) {
    settings["publishing"] = JsonObject{{"topics", JsonArray(1, resource(topic))}};
  } else {
    const JsonObject entry = {{"topic", resource(topic)}, {"expression", every_tag()}};
    settings["subscription"] = JsonObject{{"group", resource(group)}, {"subscriptions", JsonArray(1, entry)}};
  }
  return JsonObject{{"settings", std::move(settings)}};
}

Json query_route_request(std::string_view topic) {
  const JsonObject address = {{"host", "127.0.0.1"}, {"port", 8081}};
  return JsonObject{{"topic", resource(topic)},
                    {"endpoints", JsonObject{{"scheme", "IPv4"}, {"addresses", JsonArray(1, address)}}}};
}

Json send_message_request(std::string_view topic, const std::vector<std::string>& bodies) {
  static std::atomic<uint64_t> sent = 0;
  JsonArray messages;
  for (const std::string& body : bodies) {
    const JsonObject system = {{"message_id", fmt::format("01{:032X}", ++sent)},
                               {"message_type", "NORMAL"},
                               {"body_encoding", "IDENTITY"},
                               {"born_host", "probe"},
                               {"born_timestamp", seconds(1'700'000'000)}};
    messages.push_back(
        JsonObject{{"topic", resource(topic)}, {"system_properties", system}, {"body", to_base64(body)}});
  }
  return JsonObject{{"messages", std::move(messages)}};
}

Json receive_message_request(std::string_view topic, std::string_view group, int64_t poll_seconds,
                             std::string_view broker) {
  const JsonObject queue = {{"topic", resource(topic)}, {"id", -1}, {"broker", resource(broker)}};
  return JsonObject{{"group", resource(group)},          {"message_queue", queue},
                    {"filter_expression", every_tag()},  {"batch_size", 32},
                    {"invisible_duration", seconds(30)}, {"long_polling_timeout", seconds(poll_seconds)}};
}

Json ack_message_request(std::string_view topic, std::string_view group, const GrpcResult& received) {
  JsonArray entries;
  for (const Json& reply : received.replies()) {
    if (const Json& system = member(member(reply, "message"), "system_properties"); !system.is_null()) {
      entries.push_back(
          JsonObject{{"message_id", text(system, "message_id")}, {"receipt_handle", text(system, "receipt_handle")}});
    }
  }
  return JsonObject{{"group", resource(group)}, {"topic", resource(topic)}, {"entries", std::move(entries)}};
}

}  // namespace rmqconform::probe
