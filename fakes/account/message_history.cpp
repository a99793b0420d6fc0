#include "fakes/account/message_history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/account/tracker.hpp"

namespace rmqconform::account {
namespace {

std::string place_in_words(const ExchangeView& exchange, const Json& message, const Json& place) {
  std::string words = text(message, "topic", exchange.topic);
  if (has(message, "lite_topic")) {
    words += ":" + text(message, "lite_topic");
  }
  if (!exchange.broker.empty()) {
    words += fmt::format(" on {}", exchange.broker);
  }
  if (has(place, "queue")) {
    words += fmt::format(", queue {}", integer(place, "queue"));
  }
  if (has(place, "queue_offset")) {
    words += fmt::format(", offset {}", integer(place, "queue_offset"));
  }
  return words;
}

std::string request_in_words(const ExchangeView& exchange) {
  const std::string_view op = exchange.op;
  if (op == "ack") {
    return fmt::format("acked by group {}", exchange.group);
  }
  if (op == "change_invisible") {
    return fmt::format("hidden by group {} for {} ms", exchange.group, integer(exchange.fields, "invisible_ms"));
  }
  if (op == "dead_letter" || (op == "send_back" && integer(exchange.fields, "delay_level") < 0)) {
    return fmt::format("sent to the dead-letter topic by group {}", exchange.group);
  }
  if (op == "send_back") {
    return fmt::format("sent back for a retry by group {}", exchange.group);
  }
  if (op == "end_transaction") {
    return "transaction ended with " + text(exchange.fields, "resolution");
  }
  return op == "recall" ? "recalled" : "the server asked about its transaction";
}

// The names that other exchanges may know the message by.
std::vector<Key> aliases_of(const ExchangeView& exchange, const MessageView& message) {
  std::vector<Key> aliases;
  if (!message.id.empty()) {
    aliases.push_back(key_of(upper(message.id)));
  }
  for (const std::string_view field : {"offset_message_id", "recall_handle"}) {
    if (const std::string_view name = text_in(*message.result, field); !name.empty()) {
      aliases.push_back(key_of(upper(name)));
    }
  }
  // A remoting ack has only a handle, and a send-back may have only a place in the log.
  if (const std::string_view text = text_in(*message.fields, "receipt_handle"); !text.empty() && !exchange.is_grpc()) {
    const HandleView handle(text);
    const std::string_view topic = exchange.op == "receive" ? exchange.topic : topic_of_handle(exchange);
    aliases.push_back(key_of(exchange.group, topic, handle.is_retry, handle.broker, handle.queue, handle.offset));
  } else if ((exchange.op == "receive" || exchange.op == "send_back") && !exchange.is_grpc()) {
    aliases.push_back(key_of(exchange.group, exchange.broker, integer(*message.fields, "log_offset")));
  }
  return aliases;
}

// A client may send its copy for the retry topic as a new message, without the old id and properties.
Key retry_alias(std::string_view group, const MessageView& message) {
  return key_of(retry_prefix, group, message.body_hash);
}

Key content_of(const ExchangeView& send, const MessageView& message) {
  return key_of(send.topic, message.body_hash, compact(member(*message.fields, "keys")));
}

}  // namespace

MessageHistory::MessageHistory(std::string wanted, Options options)
    : wanted_(std::move(wanted)), tracker_(std::make_unique<Tracker>(options)) {}

MessageHistory::~MessageHistory() = default;

bool MessageHistory::add(const Json& fields) {
  took_part_ = false;
  carried_.clear();
  ExchangeView exchange(fields);
  note_commit(exchange);
  // The tracker gets only the followed messages, so it never has to forget one.
  std::vector<MessageView> followed;
  for (MessageView message : exchange.messages) {
    if (const auto history = identify(exchange, message)) {
      note_message(*history, exchange, message);
      message.id = followed_[*history].id;
      followed.push_back(message);
    }
  }
  exchange.messages = std::move(followed);
  tracker_->add(exchange);
  return took_part_;
}

void MessageHistory::add_command(std::string_view name, const Json& arguments, const Json& result) {
  if (name == "inject") {
    JsonObject send = {{"op", "send"}, {"topic", member(result, "topic")}, {"broker", member(result, "broker")}};
    send["messages"].emplace_array().push_back(result);
    send["receipts"] = send["messages"];
    const Json fields = std::move(send);
    const ExchangeView exchange(fields);
    const auto history = identify(exchange, exchange.messages.front());
    if (!history) {
      return;
    }
    followed_[*history].steps.emplace(
        0, Step{0, real(result, "born_ms"), "injected into " + place_in_words(exchange, result, result)});
  }
  tracker_->add_command(name, arguments, result);
}

void MessageHistory::note_gaps() {
  tracker_->note_gaps();
}

std::optional<size_t> MessageHistory::identify(const ExchangeView& exchange, const MessageView& message) {
  std::vector<Key> aliases = aliases_of(exchange, message);
  if (exchange.op == "send" && exchange.topic.starts_with(retry_prefix) && !has(*message.fields, "original_topic")) {
    aliases.push_back(retry_alias(exchange.topic.substr(retry_prefix.size()), message));
  }
  const auto known = std::ranges::find_if(aliases, [&](Key alias) { return aliases_.contains(alias); });
  size_t history = followed_.size();
  if (known != aliases.end()) {
    history = aliases_[*known];
  } else {
    const bool is_wanted =
        std::ranges::count(aliases, key_of(upper(wanted_))) > 0 ||
        std::ranges::count(items(*message.fields, "keys"), wanted_, [](const Json& key) { return as_text(key); }) > 0;
    const bool may_be_resend =
        exchange.op == "send" && !failed_contents_.empty() && failed_contents_.erase(content_of(exchange, message)) > 0;
    if (!is_wanted && !may_be_resend) {
      return std::nullopt;
    }
    if (followed_.size() == most_messages) {
      left_some_out_ = true;
      return std::nullopt;
    }
    followed_.push_back(
        {message.id.empty() ? fmt::format("with no id, number {}", history + 1) : std::string(message.id)});
    if (!is_wanted) {
      note(history, exchange, "has the body of a message whose send failed, so it may be the application's resend");
    }
  }
  for (const Key alias : aliases) {
    aliases_.emplace(alias, history);
  }
  return history;
}

void MessageHistory::note(size_t history, const ExchangeView& exchange, std::string text) {
  // A delivery happens at the reply, which for a long poll is well after the request.
  const bool at_reply = text.starts_with("delivered");
  const double time_ms = real(exchange.fields, "time_ms") + (at_reply ? real(exchange.fields, "latency_ms") : 0);
  followed_[history].steps.emplace(at_reply ? exchange.reply_seq : exchange.seq,
                                   Step{exchange.seq, time_ms, std::move(text)});
  took_part_ = true;
}

MessageHistory::Copy& MessageHistory::copy_at(size_t history, const ExchangeView& exchange, const Json& place,
                                              int64_t offset) {
  const Key queue = key_of(exchange.topic, exchange.broker, integer(place, "queue"));
  const auto [first, last] = copies_.equal_range(queue);
  const auto known = std::find_if(first, last, [&](const auto& entry) { return entry.second.offset == offset; });
  return (known != last ? known : copies_.emplace(queue, Copy{history, offset}))->second;
}

void MessageHistory::note_message(size_t history, const ExchangeView& exchange, const MessageView& message) {
  const std::string_view ending = exchange.ending(message.status);
  const int64_t offset = offset_in(*message.result, "queue_offset");
  if (!message.body_hash.empty()) {
    carried_.push_back({history, message.index});
  }
  if (exchange.op == "send") {
    const bool is_placed = has(*message.result, "queue") && !is_held_back(*message.fields);
    note(history, exchange,
         fmt::format("sent to {}: {}", place_in_words(exchange, *message.fields, is_placed ? *message.result : Json()),
                     ending));
    if (is_placed) {
      copy_at(history, exchange, *message.result, offset);
    }
    if (ending == "OK" || exchange.outcome == "oneway") {
      failed_contents_.erase(content_of(exchange, message));
    } else if (!exchange.topic.starts_with('%')) {
      failed_contents_.insert(content_of(exchange, message));
    }
  } else if (exchange.op == "receive") {
    note(history, exchange,
         fmt::format("delivered to group {} from {}, attempt {}{}", exchange.group,
                     place_in_words(exchange, *message.fields, *message.fields), integer(*message.fields, "attempt", 1),
                     exchange.answered() ? "" : ", in a reply that did not arrive"));
    if (exchange.answered()) {
      followed_[history].receivers.emplace(exchange.group);
    }
    if (text_in(exchange.fields, "mode") == "pull") {
      aliases_.emplace(retry_alias(exchange.group, message), history);
      copy_at(history, exchange, exchange.fields, offset).passed_by.erase(std::string(exchange.group));
    }
  } else {
    note(history, exchange, fmt::format("{}: {}", request_in_words(exchange), ending));
    if (exchange.op != "recall" && !exchange.op.ends_with("_transaction") && message.status == "OK") {
      followed_[history].receivers.emplace(exchange.group);
    }
  }
}

void MessageHistory::note_commit(const ExchangeView& exchange) {
  const int64_t offset = offset_in(exchange.fields, "commit_offset");
  if (offset < 0) {
    return;
  }
  const bool failed = !exchange.took_commit();
  const auto [first, last] =
      copies_.equal_range(key_of(exchange.topic, exchange.broker, integer(exchange.fields, "queue")));
  for (auto entry = first; entry != last; ++entry) {
    Copy& copy = entry->second;
    if (offset <= copy.offset || copy.passed_by.contains(exchange.group)) {
      continue;
    }
    note(copy.history, exchange,
         fmt::format("group {} committed offset {} of {}{}", exchange.group, offset, exchange.topic,
                     failed ? fmt::format(": {}", exchange.ending(exchange.status)) : ""));
    if (!failed) {
      copy.passed_by.emplace(exchange.group);
    }
  }
}

std::vector<History> MessageHistory::histories() const {
  std::vector<History> all;
  for (const Followed& message : followed_) {
    History& history = all.emplace_back(History{.message_id = message.id});
    for (const auto& [place, step] : message.steps) {
      history.steps.push_back(step);
    }
    history.fates = fates_of(tracker_->state(), message.id, message.receivers, tracker_->has_gaps());
  }
  return all;
}

Json to_json(const History& history) {
  JsonArray steps;
  for (const Step& step : history.steps) {
    steps.push_back(JsonObject{{"seq", step.seq}, {"time_ms", step.time_ms}, {"text", step.text}});
  }
  JsonArray fates;
  for (const Fate& fate : history.fates) {
    JsonObject fields = {{"state", fate.state}, {"text", fate.text}};
    if (!fate.group.empty()) {
      fields["group"] = fate.group;
    }
    fates.push_back(std::move(fields));
  }
  return JsonObject{{"message_id", history.message_id}, {"steps", std::move(steps)}, {"fates", std::move(fates)}};
}

}  // namespace rmqconform::account
