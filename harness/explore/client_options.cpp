#include "harness/explore/client_options.hpp"

#include <algorithm>
#include <array>

namespace rmqconform::explore {
namespace {

struct ClientOption {
  std::string_view capability;
  ClientKind kind;
  bool is_stateful;
  std::string_view options;
};

constexpr auto client_options = std::to_array<ClientOption>({
    {"producer", ClientKind::producer, false, R"({"max_attempts": 1})"},
    {"retry_not_stored", ClientKind::producer, false, R"({"retry_not_stored": true})"},
    {"attempt_timeout", ClientKind::producer, false, R"({"attempt_timeout_ms": 1500})"},
    {"in_flight_limits", ClientKind::producer, true, R"({"in_flight_messages": 100, "in_flight_mib": 1})"},
    {"auto_batch", ClientKind::producer, true, R"({"auto_batch_ms": 10})"},
    {"avoid_failed_brokers", ClientKind::producer, true, R"({"avoid_failed_brokers": true})"},
    {"close_wait", ClientKind::push, true, R"({"close_wait_ms": 5000})"},
    {"short_heartbeats", ClientKind::push, true, R"({"short_heartbeats": true})"},
    {"short_heartbeats", ClientKind::pull, false, R"({"short_heartbeats": true})"},
    {"async_calls", ClientKind::simple, false, R"({"async_calls": true})"},
});

void add_options(JsonObject& options, std::string_view more) {
  const Json parsed = parse_json(more);
  options.insert(parsed.as_object().begin(), parsed.as_object().end());
}

void use_option(Draft& draft, const ClientOption& option) {
  if (draft.can(option.capability) && (option.kind == ClientKind::producer || option.kind == draft.consumer_kind)) {
    add_options(option.kind == ClientKind::producer ? draft.producer_options : draft.consumer_options, option.options);
  }
}

void use_on_both_sides(Draft& draft, std::string_view options) {
  add_options(draft.producer_options, options);
  add_options(draft.consumer_options, options);
}

}  // namespace

void choose_client_options(Draft& draft) {
  Random& random = draft.random;
  for (const ClientOption& option : client_options) {
    if (random.chance(0.15)) {
      use_option(draft, option);
    }
  }
  if (draft.is_ordered && has_listener(draft.consumer_kind) && draft.can("parallel_groups") && random.chance(0.4)) {
    draft.consumer_options["parallel_groups"] = true;
  }
  if (draft.can("credentials") && random.chance(0.08)) {
    draft.cluster["accounts"] = JsonObject{{"shop", "secret"}};
    use_on_both_sides(draft, R"({"access_key": "shop", "secret_key": "secret"})");
  }
}

void use_stateful_options(Draft& draft) {
  if (draft.is_grpc) {
    draft.cluster["client_metrics"] = true;
  }
  for (const ClientOption& option : client_options) {
    if (option.is_stateful) {
      use_option(draft, option);
    }
  }
}

bool has_stateful_options(const Draft& draft, ClientKind kind) {
  const bool exports_metrics = draft.is_grpc && kind == ClientKind::producer && draft.can("producer");
  return exports_metrics || std::ranges::any_of(client_options, [&](const ClientOption& option) {
           return option.is_stateful && option.kind == kind && draft.can(option.capability);
         });
}

}  // namespace rmqconform::explore
