#include "fakes/account/exchange_view.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace rmqconform::account {
namespace {

constexpr int64_t highest_offset = int64_t{1} << 44U;

MessageView view_of(const Json& item, const Json& result, size_t index, std::string_view status) {
  return {.fields = &item,
          .result = &result,
          .index = index,
          .id = text_in(item, "message_id").substr(0, longest_name),
          .body_hash = text_in(item, "body_hash"),
          .status = as_text(member(result, "status"), status)};
}

}  // namespace

int64_t offset_in(const Json& fields, std::string_view key) {
  return std::clamp(integer(fields, key, no_offset), no_offset, highest_offset);
}

ExchangeView::ExchangeView(const Json& exchange)
    : fields(exchange),
      op(text_in(exchange, "op")),
      outcome(text_in(exchange, "outcome")),
      status(text_in(exchange, "status")),
      topic(text_in(exchange, "topic")),
      group(text_in(exchange, "group")),
      broker(text_in(exchange, "broker")),
      seq(static_cast<uint64_t>(integer(exchange, "seq"))),
      reply_seq(std::max(seq, static_cast<uint64_t>(integer(exchange, "reply_seq")))) {
  static const Json no_receipt;
  const bool is_send = op == "send";
  if (is_send || op == "receive" || op == "ack" || op == "check_transaction") {
    const JsonArray& list = items(exchange, op == "ack" ? "entries" : "messages");
    const JsonArray& receipts = items(exchange, "receipts");
    messages.reserve(list.size());
    for (size_t index = 0; index < list.size(); ++index) {
      // The proxy gives one receipt for a whole batch.
      const size_t receipt = receipts.size() == 1 ? 0 : index;
      const Json& result = !is_send ? list[index] : receipt < receipts.size() ? receipts[receipt] : no_receipt;
      MessageView& message = messages.emplace_back(view_of(list[index], result, index, status));
      if (is_send && message.id.empty()) {
        // Consumers see the id that the broker makes for a single message, and the offset id of one in a batch.
        message.id = text_in(
            result, flag(exchange, "batch") || !has(result, "transaction_id") ? "offset_message_id" : "transaction_id");
      }
    }
  } else if (op == "send_back" || op == "dead_letter" || op == "change_invisible" || op == "end_transaction" ||
             op == "recall") {
    MessageView& message = messages.emplace_back(view_of(exchange, exchange, 0, status));
    message.id = message.id.empty() ? text_in(exchange, "transaction_id") : message.id;
  }
}

bool ExchangeView::took_effect(std::string_view item_status) const {
  if (!item_status.empty() || has(fields, "grpc_status")) {
    return item_status == "OK";
  }
  // Go's one-way requests look like others, and it may close the connection before their replies come.
  return outcome == "oneway" || (outcome != "dropped" && outcome != "malformed" && !faulted() && !is_grpc());
}

bool ExchangeView::took_commit() const {
  return took_effect(status) || (op == "receive" && (means_polled(status) || status == "PULL_OFFSET_MOVED"));
}

std::string_view ExchangeView::ending(std::string_view item_status) const {
  if ((answered() || outcome == "oneway") && !item_status.empty() && !has(fields, "grpc_status")) {
    return item_status;
  }
  return as_text(member(fields, "grpc_status"), outcome == "oneway" ? "no reply is due" : "no reply");
}

bool means_stored(std::string_view send_status) {
  return send_status == "OK" || send_status == "FLUSH_DISK_TIMEOUT" || send_status == "FLUSH_SLAVE_TIMEOUT" ||
         send_status == "SLAVE_NOT_AVAILABLE";
}

bool means_polled(std::string_view receive_status) {
  return receive_status == "OK" || receive_status == "MESSAGE_NOT_FOUND" || receive_status == "PULL_RETRY_IMMEDIATELY";
}

bool is_held_back(const Json& message) {
  return flag(message, "transactional") || text_in(message, "type") == "DELAY" || integer(message, "delay_level") > 0 ||
         has(message, "deliver_at_ms");
}

std::string_view topic_of_handle(const ExchangeView& ack) {
  const size_t prefix = retry_prefix.size() + ack.group.size() + 1;
  return ack.topic.starts_with(retry_prefix) && ack.topic.size() > prefix ? ack.topic.substr(prefix) : ack.topic;
}

HandleView::HandleView(std::string_view handle) {
  enum Part : uint8_t { retry_part = 4, broker_part, queue_part, offset_part, part_count };
  std::array<std::string_view, part_count> parts;
  for (std::string_view& part : parts) {
    part = handle.substr(0, handle.find(' '));
    handle.remove_prefix(std::min(part.size() + 1, handle.size()));
  }
  is_retry = !parts[retry_part].empty() && parts[retry_part] != "0";
  broker = parts[broker_part];
  queue = to_integer(parts[queue_part]).value_or(0);
  offset = std::clamp(to_integer(parts[offset_part]).value_or(no_offset), no_offset, highest_offset);
}

}  // namespace rmqconform::account
