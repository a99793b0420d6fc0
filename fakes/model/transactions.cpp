#include "fakes/model/transactions.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "fakes/model/model.hpp"

namespace rmqconform::model {
namespace {

constexpr int64_t quick_check_ms = 1000;

int64_t check_delay_ms(const Broker& broker, int64_t setting_ms) {
  return broker.model.settings.quick ? std::min(setting_ms, quick_check_ms) : setting_ms;
}

// How long a producer asks to be left alone, which the real broker never lets fall below its own first wait.
std::optional<int64_t> immunity_ms(const Message& half, int64_t at_least_ms) {
  const auto seconds = to_integer(half.properties.get("CHECK_IMMUNITY_TIME_IN_SECONDS"));
  if (!seconds) {
    return std::nullopt;
  }
  return std::max(std::clamp<int64_t>(*seconds, 0, INT32_MAX) * 1000, at_least_ms);
}

}  // namespace

MessagePtr Transactions::prepare(Message message) {
  if (broker_.settings.reject_transactions) {
    throw Refusal(Code::no_permission,
                  fmt::format("the broker[{}] sending transaction message is forbidden", broker_.store_host().host));
  }
  if (broker_.model.dialect.completes_properties) {
    message.properties.set("__transactionId__", message.properties.get("UNIQ_KEY"));
  }
  message.sys_flag &= ~sys_flag::transaction_mask;
  readdress(message, half_topic, 0);
  broker_.require_room(message);
  MessagePtr half = broker_.append(std::move(message));
  open_[half->log_offset].copies.push_back(half);
  id_of_copy_[half->log_offset] = half->log_offset;
  const int64_t wait_ms = check_delay_ms(broker_, broker_.settings.transaction_timeout_ms);
  check_after(half->log_offset, immunity_ms(*half, wait_ms).value_or(wait_ms));
  return half;
}

void Transactions::end(const TransactionEnd& end) {
  const MessagePtr half = broker_.store.at_log_offset(end.log_offset);
  if (!half || half->topic != half_topic) {
    throw Refusal(Code::system_error, "Find prepared transaction message failed");
  }
  const auto allowed_ms = immunity_ms(*half, broker_.settings.transaction_timeout_ms);
  if (!end.from_check && allowed_ms && half->born_ms < broker_.model.now() - *allowed_ms) {
    throw Refusal(Code::illegal_operation, "");
  }
  if (half->properties.get("PGROUP") != end.producer_group) {
    throw Refusal(Code::system_error, "The producer group wrong");
  }
  if (half->queue_offset != end.queue_offset) {
    throw Refusal(Code::system_error, "The transaction state table offset wrong");
  }
  const auto found = id_of_copy_.find(end.log_offset);
  if (found == id_of_copy_.end()) {
    return;
  }
  const int64_t id = found->second;
  if (end.commit) {
    Message message = with_real_address(*half);
    if (broker_.model.dialect.completes_properties) {
      message.properties.erase("REAL_TOPIC");
      message.properties.erase("REAL_QID");
    }
    message.sys_flag |= sys_flag::transaction_commit;
    message.prepared_offset = end.log_offset;
    broker_.put(std::move(message));
  }
  settle(id);
}

void Transactions::check_after(int64_t id, int64_t delay_ms) {
  Open& open = open_.at(id);
  broker_.model.timeline.cancel(open.timer);
  open.timer = broker_.model.timeline.after(delay_ms, [this, id] { check(id); });
}

bool Transactions::check(int64_t id) {
  Open& open = open_.at(id);
  Message renewed = *open.copies.back();
  // Quick checks that find no producer do not count, so that one has as long to connect as on a stock broker.
  const int64_t interval_ms = broker_.settings.transaction_check_interval_ms;
  const int64_t most_checks = broker_.settings.max_transaction_checks;
  if (open.checks >= most_checks ||
      std::ssize(open.copies) > most_checks * interval_ms / check_delay_ms(broker_, interval_ms)) {
    renewed.topic = broker_.ensure_topic(abandoned_transaction_topic, 1).name;
    settle(id);
    broker_.append(std::move(renewed));
    return false;
  }
  renewed.properties.set("TRANSACTION_CHECK_TIMES", std::to_string(++open.checks));
  const MessagePtr copy = broker_.append(std::move(renewed));
  open.copies.push_back(copy);
  id_of_copy_[copy->log_offset] = id;
  check_after(id, check_delay_ms(broker_, interval_ms));
  Message asked_about = with_real_address(*copy);
  asked_about.properties.set("WAIT", "false");
  broker_.end_properties(asked_about.properties);
  const bool asked = std::ranges::any_of(broker_.model.transaction_checkers,
                                         [&](const auto& ask) { return ask(broker_, asked_about); });
  if (!asked && broker_.model.settings.quick) {
    --open.checks;
  }
  return asked;
}

int64_t Transactions::check_now(std::string_view producer_group) {
  std::vector<int64_t> ids;
  for (const auto& [id, open] : open_) {
    if (producer_group.empty() || open.copies.front()->properties.get("PGROUP") == producer_group) {
      ids.push_back(id);
    }
  }
  return std::ranges::count_if(ids, [&](int64_t id) { return open_.contains(id) && check(id); });
}

void Transactions::settle(int64_t id) {
  const Open open = std::move(open_.extract(id).mapped());
  broker_.model.timeline.cancel(open.timer);
  for (const MessagePtr& copy : open.copies) {
    id_of_copy_.erase(copy->log_offset);
    broker_.store.retire(*copy);
  }
}

void Transactions::clear() {
  while (!open_.empty()) {
    settle(open_.begin()->first);
  }
}

}  // namespace rmqconform::model
