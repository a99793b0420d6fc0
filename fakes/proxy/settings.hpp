#pragma once

#include <cstdint>
#include <vector>

#include "fakes/model/model.hpp"
#include "fakes/proxy/times.hpp"
#include "fakes/wire/rocketmq.pb.h"

namespace rmqconform::proxy {

// The client's own Settings with the server's values laid over them, as a Telemetry command.
v2::TelemetryCommand settings_command(model::Model& model, const v2::Settings& from_client);

inline int64_t longest_poll_ms(const model::Settings& settings) {
  return settings.quick ? second_ms : 20 * second_ms;
}
std::vector<int64_t> retry_delays_ms(const model::Settings& settings, const model::GroupConfig& group);
int64_t lite_subscription_quota(const model::Settings& settings, const model::GroupConfig& group);

}  // namespace rmqconform::proxy
