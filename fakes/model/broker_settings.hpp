#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/server_version.hpp"

namespace rmqconform::model {

// A feature that a stock broker has off. By default the fake has it on, and warns at its first use.
enum class Switch : uint8_t { off, on, on_with_warning };

// The settings of broker.conf that the fake follows; broker_settings.cpp has their real names.
struct BrokerSettings {
  // A stock broker's, or else the fake's defaults: every Switch is on, and topics are not created at first use.
  static BrokerSettings of(ServerVersion server, bool stock);

  // Returns false, and changes nothing, unless that server has the key and the fake follows it. Throws UserError at a
  // bad value.
  bool set(ServerVersion server, std::string_view key, std::string_view value);
  std::vector<std::pair<std::string, std::string>> list(ServerVersion server) const;

  Switch sql_filters = Switch::on_with_warning;
  Switch slave_reads = Switch::on_with_warning;
  Switch recall = Switch::on_with_warning;
  Switch lite_queues = Switch::on_with_warning;
  Switch multi_dispatch = Switch::on_with_warning;
  Switch manages_accounts = Switch::on_with_warning;
  Switch manages_policies = Switch::on_with_warning;

  bool auto_create_topics = false;
  bool auto_create_groups = true;
  bool mixed_topics = false;
  bool trace_topic = false;
  bool trace_on = true;
  bool timers = true;
  bool reject_transactions = false;
  bool long_polling = true;
  bool notify_members = true;
  bool resets_offsets_itself = true;  // Otherwise it sends the new offsets to the consumers.
  bool authentication = false;
  bool authorization = false;

  int32_t permission = 6;
  int32_t default_queues = 8;
  int32_t max_message_size = 4 << 20;
  int32_t max_timer_seconds = 3 * 24 * 3600;
  int32_t transaction_timeout_ms = 6000;
  int32_t transaction_check_interval_ms = 30'000;
  int32_t max_transaction_checks = 15;
  int32_t short_poll_ms = 1000;
  int32_t max_lite_subscriptions = 100'000;

  std::string region = "DefaultRegion";
  std::string trace_topic_name = "RMQ_SYS_TRACE_TOPIC";
  std::vector<int64_t> delay_levels_ms = stock_delay_levels_ms();

  static std::vector<int64_t> stock_delay_levels_ms();  // 1 s, 5 s, 10 s, 30 s, 1 min and so on to 2 h.
};

// The real name of a Switch on that server.
std::string_view key_of(ServerVersion server, Switch BrokerSettings::* feature);

}  // namespace rmqconform::model
