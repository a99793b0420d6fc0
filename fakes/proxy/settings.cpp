// A consumer always gets a list of retry delays, as the model has no exponential policy for groups.
#include "fakes/proxy/settings.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "fakes/proxy/metadata.hpp"
#include "fakes/proxy/status.hpp"

namespace rmqconform::proxy {
namespace {

int32_t as_int32(int64_t value) {
  return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
}

void set_for_producer(v2::Settings& merged, const model::Settings& settings) {
  const model::ProducerBackoff& wanted = settings.producer_backoff;
  v2::RetryPolicy& policy = *merged.mutable_backoff_policy();
  policy.set_max_attempts(as_int32(wanted.max_attempts.value_or(3)));
  v2::ExponentialBackoff& backoff = *policy.mutable_exponential_backoff();
  set_milliseconds(*backoff.mutable_initial(), wanted.initial_ms.value_or(10));
  set_milliseconds(*backoff.mutable_max(), wanted.max_ms.value_or(second_ms));
  backoff.set_multiplier(static_cast<float>(wanted.multiplier.value_or(2)));
  merged.mutable_publishing()->set_validate_message_type(true);
  merged.mutable_publishing()->set_max_body_size(as_int32(settings.limits.max_body_size));
}

void set_for_consumer(v2::Settings& merged, const model::Settings& settings, const model::GroupConfig& group) {
  v2::Subscription& subscription = *merged.mutable_subscription();
  subscription.set_fifo(group.fifo);
  subscription.set_receive_batch_size(model::max_pop_count);
  set_milliseconds(*subscription.mutable_long_polling_timeout(), longest_poll_ms(settings));
  subscription.set_lite_subscription_quota(as_int32(lite_subscription_quota(settings, group)));
  subscription.set_max_lite_topic_size(as_int32(settings.limits.max_lite_topic_size));
  v2::RetryPolicy& policy = *merged.mutable_backoff_policy();
  policy.Clear();
  policy.set_max_attempts(as_int32(int64_t{group.max_retries} + 1));
  for (const int64_t delay_ms : retry_delays_ms(settings, group)) {
    set_milliseconds(*policy.mutable_customized_backoff()->add_next(), delay_ms);
  }
}

}  // namespace

std::vector<int64_t> retry_delays_ms(const model::Settings& settings, const model::GroupConfig& group) {
  std::vector<int64_t> delays = group.retry_delays_ms;
  if (delays.empty()) {
    for (const int64_t stock_ms : model::BrokerSettings::stock_delay_levels_ms()) {
      // Not less than a second, which some clients would truncate to no delay at all.
      delays.push_back(settings.quick ? second_ms : stock_ms);
    }
  }
  return delays;
}

int64_t lite_subscription_quota(const model::Settings& settings, const model::GroupConfig& group) {
  const std::string* own = model::find_named(group.attributes, "lite.sub.client.quota");
  return as_int32((own != nullptr ? to_integer(*own) : std::nullopt).value_or(settings.limits.lite_subscription_quota));
}

v2::TelemetryCommand settings_command(model::Model& model, const v2::Settings& from_client) {
  v2::TelemetryCommand command;
  set_status(*command.mutable_status(), v2::OK);
  v2::Settings& merged = *command.mutable_settings() = from_client;
  if (merged.has_publishing()) {
    set_for_producer(merged, model.settings);
  } else {
    const model::GroupConfig* group = look_up_group(model, merged.subscription().group().name());
    set_for_consumer(merged, model.settings, group != nullptr ? *group : model::GroupConfig{});
  }
  merged.mutable_metric()->Clear();
  if (model.settings.client_metrics) {
    merged.mutable_metric()->set_on(true);
    *merged.mutable_metric()->mutable_endpoints() = from_client.access_point();
  }
  return command;
}

}  // namespace rmqconform::proxy
