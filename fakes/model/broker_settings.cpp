#include "fakes/model/broker_settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <variant>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace rmqconform::model {
namespace {

struct Number {
  int32_t BrokerSettings::* field;
  int32_t min = 0;
  int32_t max = INT32_MAX;
};

// A Switch that a Java class turns on. We keep only whether one is named.
struct Provider {
  Switch BrokerSettings::* field;
  std::string_view usual_class;
};

struct SettingRow {
  std::string_view key;
  std::variant<bool BrokerSettings::*, Switch BrokerSettings::*, std::string BrokerSettings::*,
               std::vector<int64_t> BrokerSettings::*, Number, Provider>
      field;
  Versions versions = Versions::all;
};

constexpr auto setting_table = std::to_array<SettingRow>({
    {"aclEnable", &BrokerSettings::manages_accounts, Versions::only_4_9},
    {"authenticationEnabled", &BrokerSettings::authentication, Versions::only_5_5},
    {"authenticationMetadataProvider",
     Provider{&BrokerSettings::manages_accounts,
              "org.apache.rocketmq.auth.authentication.provider.LocalAuthenticationMetadataProvider"},
     Versions::only_5_5},
    {"authorizationEnabled", &BrokerSettings::authorization, Versions::only_5_5},
    {"authorizationMetadataProvider",
     Provider{&BrokerSettings::manages_policies,
              "org.apache.rocketmq.auth.authorization.provider.LocalAuthorizationMetadataProvider"},
     Versions::only_5_5},
    {"autoCreateSubscriptionGroup", &BrokerSettings::auto_create_groups},
    {"autoCreateTopicEnable", &BrokerSettings::auto_create_topics},
    {"brokerPermission", Number{&BrokerSettings::permission, 0, 15}},
    {"defaultTopicQueueNums", Number{&BrokerSettings::default_queues, 1, 65'536}},
    {"enableLmq", &BrokerSettings::lite_queues, Versions::only_5_5},
    {"enableMixedMessageType", &BrokerSettings::mixed_topics, Versions::only_5_5},
    {"enableMultiDispatch", &BrokerSettings::multi_dispatch, Versions::only_5_5},
    {"enablePropertyFilter", &BrokerSettings::sql_filters},
    {"longPollingEnable", &BrokerSettings::long_polling},
    {"maxLiteSubscriptionCount", Number{&BrokerSettings::max_lite_subscriptions}, Versions::only_5_5},
    {"maxMessageSize", Number{&BrokerSettings::max_message_size, 1}},
    {"messageDelayLevel", &BrokerSettings::delay_levels_ms},
    {"msgTraceTopicName", &BrokerSettings::trace_topic_name},
    {"notifyConsumerIdsChangedEnable", &BrokerSettings::notify_members},
    {"recallMessageEnable", &BrokerSettings::recall, Versions::only_5_5},
    {"regionId", &BrokerSettings::region},
    {"rejectTransactionMessage", &BrokerSettings::reject_transactions},
    {"shortPollingTimeMills", Number{&BrokerSettings::short_poll_ms}},
    {"slaveReadEnable", &BrokerSettings::slave_reads},
    {"timerMaxDelaySec", Number{&BrokerSettings::max_timer_seconds}, Versions::only_5_5},
    {"timerWheelEnable", &BrokerSettings::timers, Versions::only_5_5},
    {"traceOn", &BrokerSettings::trace_on},
    {"traceTopicEnable", &BrokerSettings::trace_topic},
    {"transactionCheckInterval", Number{&BrokerSettings::transaction_check_interval_ms, 1}},
    {"transactionCheckMax", Number{&BrokerSettings::max_transaction_checks}},
    {"transactionTimeOut", Number{&BrokerSettings::transaction_timeout_ms}},
    {"useServerSideResetOffset", &BrokerSettings::resets_offsets_itself, Versions::only_5_5},
});

constexpr auto delay_units =
    std::to_array<std::pair<char, int64_t>>({{'d', 86'400'000}, {'h', 3'600'000}, {'m', 60'000}, {'s', 1000}});

// Each throws a UserError that says what the value must be.
struct SettingReader {
  BrokerSettings& settings;
  std::string_view value;

  bool boolean() const {
    if (lower(value) != "true" && lower(value) != "false") {
      throw UserError("true or false");
    }
    return lower(value) == "true";
  }
  void operator()(bool BrokerSettings::* field) const { settings.*field = boolean(); }
  void operator()(Switch BrokerSettings::* field) const { settings.*field = boolean() ? Switch::on : Switch::off; }
  void operator()(const Provider& provider) const {
    settings.*provider.field = value.empty() ? Switch::off : Switch::on;
  }
  void operator()(std::string BrokerSettings::* field) const {
    if (value.empty() || value.find_first_of(" \t\x01\x02") != std::string_view::npos) {
      throw UserError("one word");
    }
    settings.*field = value;
  }
  void operator()(const Number& number) const {
    const auto read = to_integer(value);
    if (!read || *read < number.min || *read > number.max) {
      throw UserError(fmt::format("a whole number from {} to {}", number.min, number.max));
    }
    settings.*number.field = static_cast<int32_t>(*read);
  }
  void operator()(std::vector<int64_t> BrokerSettings::* field) const {
    const std::vector<std::string_view> words = split(value, ' ');
    std::vector<int64_t> levels;
    for (const std::string_view word : words) {
      const auto* unit = std::ranges::find(delay_units, word.back(), &std::pair<char, int64_t>::first);
      const auto count = to_integer(word.substr(0, word.size() - 1));
      if (unit != delay_units.end() && count && *count >= 0 && *count <= INT32_MAX) {
        levels.push_back(*count * unit->second);
      }
    }
    if (levels.empty() || levels.size() != words.size()) {
      throw UserError("delays in s, m, h or d, such as 1s 5s 1m 2h");
    }
    settings.*field = std::move(levels);
  }
};

struct SettingWriter {
  const BrokerSettings& settings;

  std::string operator()(bool BrokerSettings::* field) const { return fmt::format("{}", settings.*field); }
  std::string operator()(Switch BrokerSettings::* field) const {
    return fmt::format("{}", settings.*field != Switch::off);
  }
  std::string operator()(const Provider& provider) const {
    return std::string(settings.*provider.field != Switch::off ? provider.usual_class : "");
  }
  std::string operator()(std::string BrokerSettings::* field) const { return settings.*field; }
  std::string operator()(const Number& number) const { return std::to_string(settings.*number.field); }
  std::string operator()(std::vector<int64_t> BrokerSettings::* field) const {
    std::vector<std::string> words;
    for (const int64_t delay_ms : settings.*field) {
      const auto* unit = std::ranges::find_if(delay_units, [&](const auto& one) { return delay_ms % one.second == 0; });
      words.push_back(fmt::format("{}{}", delay_ms / unit->second, unit->first));
    }
    return join(words, " ");
  }
};

// Null for a row of another kind.
Switch BrokerSettings::* switch_in(const SettingRow& row) {
  if (const auto* provider = std::get_if<Provider>(&row.field)) {
    return provider->field;
  }
  const auto* plain = std::get_if<Switch BrokerSettings::*>(&row.field);
  return plain != nullptr ? *plain : nullptr;
}

}  // namespace

std::vector<int64_t> BrokerSettings::stock_delay_levels_ms() {
  std::vector<int64_t> levels = {1, 5, 10, 30, 60, 120, 180, 240, 300, 360, 420, 480, 540, 600, 1200, 1800, 3600, 7200};
  std::ranges::for_each(levels, [](int64_t& seconds) { seconds *= 1000; });
  return levels;
}

BrokerSettings BrokerSettings::of(ServerVersion server, bool stock) {
  BrokerSettings settings{.auto_create_topics = stock};
  for (const SettingRow& row : setting_table) {
    if (const auto feature = switch_in(row); feature != nullptr && stock) {
      settings.*feature = Switch::off;
    }
  }
  if (server == ServerVersion::v4_9) {
    settings.transaction_check_interval_ms = 60'000;
    settings.resets_offsets_itself = false;
  }
  return settings;
}

bool BrokerSettings::set(ServerVersion server, std::string_view key, std::string_view value) {
  const auto* row = std::ranges::find(setting_table, key, &SettingRow::key);
  if (row == setting_table.end() || !includes(row->versions, server)) {
    return false;
  }
  try {
    std::visit(SettingReader{*this, value}, row->field);
  } catch (const UserError& wanted) {
    const bool has_comment = value.find('#') != std::string_view::npos;
    throw UserError(fmt::format("{} must be {}, not \"{}\"{}", key, wanted.what(), value,
                                has_comment ? "; a comment needs a line of its own, also for the real broker" : ""));
  }
  return true;
}

std::vector<std::pair<std::string, std::string>> BrokerSettings::list(ServerVersion server) const {
  std::vector<std::pair<std::string, std::string>> listed;
  for (const SettingRow& row : setting_table) {
    if (includes(row.versions, server)) {
      listed.emplace_back(row.key, std::visit(SettingWriter{*this}, row.field));
    }
  }
  return listed;
}

std::string_view key_of(ServerVersion server, Switch BrokerSettings::* feature) {
  const auto* row = std::ranges::find_if(setting_table, [&](const SettingRow& one) {
    return switch_in(one) == feature && includes(one.versions, server);
  });
  return row != setting_table.end() ? row->key : "";
}

}  // namespace rmqconform::model
