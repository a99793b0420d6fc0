// From a description's `server`, `stock` and `settings` to the model's settings.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "fakes/cluster/cluster.hpp"
#include "fakes/cluster/description.hpp"

namespace rmqconform {
namespace {

// The keys that describe the cluster, and not how a broker behaves.
constexpr auto describing_keys =
    std::to_array<std::string_view>({"brokerClusterName", "brokerName", "initAuthenticationUser"});

std::string setting_text(const Json& value) {
  return value.is_string() ? std::string(as_text(value)) : compact(value);
}

model::Accounts accounts_of(const Json& description) {
  model::Accounts accounts;
  for (const auto& account : members(description, "accounts")) {
    accounts[account.key()].secret = as_text(account.value());
  }
  if (const std::string first = setting_in(description, "initAuthenticationUser"); !first.empty()) {
    Json user;
    try {
      user = parse_json(first);
    } catch (const DecodeError&) {
      user = nullptr;  // Its text could quote the password.
    }
    if (text(user, "username").empty() || text(user, "password").empty()) {
      throw ValueError("/settings/initAuthenticationUser",
                       R"(initAuthenticationUser must be {"username": "...", "password": "..."})");
    }
    accounts[text(user, "username")].secret = text(user, "password");
  }
  return accounts;
}

model::BrokerSettings broker_settings_of(const Json& description, bool has_accounts) {
  const ServerVersion server = server_of(description);
  auto settings = model::BrokerSettings::of(server, flag(description, "stock", has(description, "settings")));
  settings.auto_create_topics = flag(description, "auto_create_topics", settings.auto_create_topics);
  settings.auto_create_groups = flag(description, "auto_create_groups", settings.auto_create_groups);
  const Json& limits = member(description, "limits");
  settings.max_message_size = static_cast<int32_t>(integer(limits, "max_body_size", settings.max_message_size));
  settings.max_lite_subscriptions =
      std::max(settings.max_lite_subscriptions, static_cast<int32_t>(integer(limits, "lite_subscription_quota")));
  if (has_accounts) {
    settings.manages_accounts = model::Switch::on;
    settings.authentication = has(description, "accounts");
  }
  for (const auto& setting : members(description, "settings")) {
    try {
      settings.set(server, setting.key(), setting_text(setting.value()));
    } catch (const UserError& error) {
      throw ValueError("/settings/" + std::string(setting.key()), error.what());
    }
  }
  if (model::dialect_of(server).has_plain_acl) {
    settings.authentication = settings.authorization = settings.manages_accounts == model::Switch::on;
  }
  return settings;
}

// Many real keys are similar, so only a change of case or of one or two adjacent letters counts.
bool is_misspelling(std::string_view key, std::string_view known) {
  const std::string left = lower(key);
  const std::string right = lower(known);
  const auto prefix = std::ranges::mismatch(left, right).in1 - left.begin();
  const auto suffix = std::mismatch(left.rbegin(), left.rend(), right.rbegin(), right.rend()).first - left.rbegin();
  return std::max(std::ssize(left), std::ssize(right)) <= prefix + suffix + 2 &&
         std::abs(std::ssize(left) - std::ssize(right)) <= 1;
}

std::vector<std::string> followed_keys(ServerVersion server) {
  std::vector<std::string> keys(describing_keys.begin(), describing_keys.end());
  for (auto& [key, value] : model::BrokerSettings().list(server)) {
    keys.push_back(std::move(key));
  }
  return keys;
}

}  // namespace

ServerVersion server_of(const Json& description) {
  return server_version_named(text(description, "server")).value_or(ServerVersion::v5_5);
}

std::string setting_in(const Json& description, std::string_view key, std::string_view fallback) {
  const Json& value = member(member(description, "settings"), key);
  std::string written = value.is_null() ? std::string(fallback) : setting_text(value);
  if (key.ends_with("Name") && (written.empty() || written.find_first_of(" \t#") != std::string::npos) &&
      !value.is_null()) {
    throw ValueError(fmt::format("/settings/{}", key), fmt::format("{} must be one word, not \"{}\"", key, written));
  }
  return written;
}

model::Settings settings_of(const Json& description) {
  model::Settings settings{.server = server_of(description)};
  settings.cluster_name =
      text(description, "name", setting_in(description, "brokerClusterName", settings.cluster_name));
  settings.proxy_creates_topics = flag(description, "auto_create_topics");
  settings.client_metrics = flag(description, "client_metrics");
  settings.quick_retries = flag(description, "quick_retries");
  settings.quick = flag(description, "quick", settings.quick);
  settings.accounts = accounts_of(description);
  settings.broker = broker_settings_of(description, !settings.accounts.empty());

  const Json& given = member(description, "limits");
  model::Limits& limits = settings.limits;
  limits.max_body_size = integer(given, "max_body_size", limits.max_body_size);
  limits.lite_subscription_quota = integer(given, "lite_subscription_quota", limits.lite_subscription_quota);
  limits.max_lite_topic_size = integer(given, "max_lite_topic_size", limits.max_lite_topic_size);
  limits.store_bytes = integer(given, "store_bytes", limits.store_bytes);

  const Json& backoff = member(description, "producer_backoff");
  const auto if_given = [&](std::string_view key, auto value) {
    return has(backoff, key) ? std::optional(value) : std::nullopt;
  };
  const auto whole = [&](std::string_view key) { return if_given(key, integer(backoff, key)); };
  settings.producer_backoff = {whole("max_attempts"), whole("initial_ms"), whole("max_ms"),
                               if_given("multiplier", real(backoff, "multiplier"))};
  return settings;
}

std::vector<std::string> ignored_settings(const Json& description) {
  const ServerVersion server = server_of(description);
  const std::vector<std::string> followed = followed_keys(server);
  std::vector<std::string> notes;
  std::vector<std::string> others;
  for (const auto& setting : members(description, "settings")) {
    const std::string key(setting.key());
    const auto similar =
        std::ranges::find_if(followed, [&](const std::string& known) { return is_misspelling(key, known); });
    if (std::ranges::count(followed, key) != 0) {
      continue;
    }
    if (similar != followed.end()) {
      notes.push_back(fmt::format("the broker setting {} is ignored; did you mean {}?", key, *similar));
    } else {
      others.push_back(key);
    }
  }
  if (!others.empty()) {
    notes.push_back(fmt::format("the fake {} broker ignores these settings: {}", name_of(server), join(others, ", ")));
  }
  if (const model::Settings settings = settings_of(description);
      settings.broker.authentication && settings.accounts.empty()) {
    notes.emplace_back(
        "access control is on, but there is no account, so requests need no signature until one is created");
  }
  return notes;
}

}  // namespace rmqconform
