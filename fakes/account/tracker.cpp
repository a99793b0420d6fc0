#include "fakes/account/tracker.hpp"

#include <algorithm>

namespace rmqconform::account {
namespace {

constexpr size_t most_presets = 256;
constexpr size_t most_lite_topics = 100'000;
// How long a capture must go on after a half message, to show that its transaction was left open.
constexpr double local_transaction_ms = 5000;

// Traces, replies to requests, and what brokers and admin tools do for themselves.
bool is_system_traffic(const ExchangeView& exchange) {
  const std::string_view topic = exchange.topic;
  const std::string_view group = exchange.group;
  // The end of a transaction may name the broker's own topic for half messages.
  const bool on_system_topic = topic.starts_with("RMQ_SYS_") || topic.starts_with("rmq_sys_") || topic == "TBW102" ||
                               topic == "SCHEDULE_TOPIC_XXXX" || topic.ends_with("_REPLY_TOPIC");
  return (on_system_topic && !exchange.op.ends_with("_transaction")) || group == "TOOLS_CONSUMER" ||
         group.find("_INNER_TRACE_PRODUCER") != std::string_view::npos || group.starts_with("CID_RMQ_SYS_");
}

}  // namespace

Tracker::Tracker(Options options)
    : options_(options),
      state_(std::make_unique<ClusterState>(options_, options.whole ? Past::all : Past::unknown, findings_)) {}

void Tracker::add(const ExchangeView& exchange) {
  const std::string_view op = exchange.op;
  const bool is_system = is_system_traffic(exchange);
  now_ms_ = std::max(now_ms_, real(exchange.fields, "time_ms"));
  state_->sends.advance_to(now_ms_);
  if (text_in(exchange.fields, "from") != "server" && (!is_system || exchange.group == "TOOLS_CONSUMER")) {
    service_.add(exchange);
  }
  if (is_system) {
    return;
  }
  if (op == "heartbeat") {
    return add_heartbeat(exchange);
  }
  if (op == "unregister") {
    last_goodbye_ms_ = std::max(last_goodbye_ms_, real(exchange.fields, "time_ms"));
  } else if (op == "end_transaction") {
    state_->transactions.add_end(exchange);
  } else if (op.ends_with("_stats") || op.ends_with("_config") || op.starts_with("list_") ||
             op.starts_with("create_")) {
    state_->pulls.note_tool(exchange);
  } else if (op == "send_back") {
    state_->retries.add_hand_back(exchange, exchange.group);
  } else if (Group* group =
                 op == "lock" && has(exchange.fields, "granted") ? state_->catalog.group(exchange.group) : nullptr) {
    group->orderly = true;
  }
  if (exchange.topic.empty()) {
    // A capture has cut off the request.
    has_gaps_ = has_gaps_ || ((op == "receive" || op == "commit") && has(exchange.fields, "incomplete"));
  } else if (op == "send") {
    add_send(exchange);
  } else if (op == "receive") {
    add_receive(exchange);
  } else if (op == "ack") {
    state_->pops.add_ack(exchange);
  } else if (op == "commit" || op == "query_offset" || op == "max_offset" || op == "min_offset" ||
             op == "search_offset") {
    state_->pulls.add(exchange);
  } else if (op == "dead_letter") {
    state_->pops.add_dead_letter(exchange);
  } else if (op == "check_transaction") {
    state_->transactions.add_half_messages(exchange);
  } else if (op == "recall") {
    state_->transactions.add_recall(exchange);
  } else if (op == "sync_lite") {
    add_lite_sync(exchange);
  } else if (op == "reset_offset" || op == "request_offset_reset") {
    state_->pulls.add_reset(exchange);
  }
}

void Tracker::add_send(const ExchangeView& send) {
  for (const std::string_view prefix : {retry_prefix, dead_letter_prefix}) {
    if (send.topic.starts_with(prefix)) {
      return state_->retries.add_hand_back(send, send.topic.substr(prefix.size()));
    }
  }
  state_->sends.add_send(send);
  state_->transactions.add_half_messages(send);
}

void Tracker::add_receive(const ExchangeView& receive) {
  Subscription* subscription = state_->catalog.subscription(receive.group, receive.topic);
  if (subscription == nullptr) {
    return;
  }
  subscription->set_filter(receive.fields);
  subscription->may_hide_messages = subscription->may_hide_messages || has(receive.fields, "incomplete");
  if (text_in(receive.fields, "mode") == "pull") {
    // The reply, which says how far the pull has read, is not in the capture.
    const bool may_be_cut =
        has(receive.fields, "incomplete") || (receive.outcome == "open" && has(receive.fields, "note"));
    has_gaps_ = has_gaps_ || (may_be_cut && !has(receive.fields, "next_offset"));
    state_->pulls.add(receive);
  } else {
    state_->pops.add_receive(*subscription, receive);
  }
  findings_.judged(Check::dead_letters, receive.messages.empty() ? 0 : 1);
  for (const MessageView& message : receive.messages) {
    add_delivery(*subscription, receive, message);
  }
}

void Tracker::add_delivery(Subscription& subscription, const ExchangeView& receive, const MessageView& message) {
  ClusterState& state = *state_;
  const bool is_dead = receive.topic.starts_with(dead_letter_prefix);
  const bool is_copy = is_dead || receive.topic.starts_with(retry_prefix);
  const std::string_view topic_name =
      is_copy ? as_text(member(*message.fields, "original_topic"), receive.topic) : receive.topic;
  if (const Group* owner = is_dead ? state.catalog.group(receive.topic.substr(dead_letter_prefix.size())) : nullptr) {
    state.retries.note_dead(*owner, topic_name, message.id, receive);
    if (owner != subscription.group) {
      state.pops.forget(*owner, message.id);
    }
    return;
  }
  const std::string_view handle = text_in(*message.fields, "receipt_handle");
  if (handle.empty() && receive.answered()) {
    state.retries.note_pulled(*subscription.group, receive, message);
  }
  Subscription* source = is_copy ? state.catalog.subscription(receive.group, topic_name) : &subscription;
  if (source == nullptr) {
    return;
  }
  const bool is_retry =
      is_copy || integer(*message.fields, "attempt", 1) > 1 || (!handle.empty() && HandleView(handle).is_retry);
  MessageRecord* record = is_retry ? state.messages.find(*source->topic, message.id, message.body_hash)
                                   : &state.messages.find_or_add(*source->topic, message.id, message.body_hash);
  if (record == nullptr) {
    return;
  }
  record->delivered_to |= receive.answered() ? source->bit : 0;
  state.sends.note_found(*record);
  state.transactions.note_delivered(*record, message.id);
  if (!is_retry) {
    state.sends.note_first_delivery(*record, receive, message);
  }
}

void Tracker::add_heartbeat(const ExchangeView& heartbeat) {
  for (const Json& consumer : items(heartbeat.fields, "consumers")) {
    const std::string_view name = text_in(consumer, "group");
    Group* group = state_->catalog.group(name);
    if (group == nullptr) {
      continue;
    }
    group->broadcast = flag(consumer, "broadcast");
    (text_in(consumer, "consume_type") == "CONSUME_PASSIVELY" ? group->has_push_member : group->has_pull_member) = true;
    for (const Json& entry : items(consumer, "subscriptions")) {
      if (Subscription* subscription = state_->catalog.subscription(name, text_in(entry, "topic"))) {
        subscription->set_filter(entry);
      }
    }
  }
}

void Tracker::add_lite_sync(const ExchangeView& sync) {
  Subscription* subscription = state_->catalog.subscription(sync.group, sync.topic);
  if (subscription == nullptr || sync.status != "OK") {
    return;
  }
  subscription->is_lite = true;
  const bool adds = text_in(sync.fields, "action").ends_with("ADD");
  for (const Json& name : items(sync.fields, "lite_topics")) {
    if (!adds) {
      subscription->lite_topics.erase(selector_of(as_text(name)));
    } else if (subscription->lite_topics.size() < most_lite_topics) {
      subscription->lite_topics.insert(selector_of(as_text(name)));
    }
  }
}

void Tracker::add_command(std::string_view name, const Json& arguments, const Json& result) {
  if (name == "inject") {
    state_->sends.add_injected(result);
  } else if (name == "redeliver") {
    state_->sends.note_redeliver();
  } else if (name == "set_offset") {
    set_offset(arguments);
  } else if (name == "reset") {
    // The messages that were waiting are gone, as the test wanted.
    Report so_far;
    conclude(findings_, so_far);
    before_reset_ = {.attempted = so_far.totals.attempted, .stored = so_far.totals.stored};
    state_ = std::make_unique<ClusterState>(options_, options_.whole ? Past::since_reset : Past::unknown, findings_);
  }
}

void Tracker::set_offset(const Json& arguments) {
  Subscription* subscription = state_->catalog.subscription(text_in(arguments, "group"), text_in(arguments, "topic"));
  if (subscription == nullptr) {
    return;
  }
  if (subscription->presets.size() == most_presets) {
    subscription->presets.erase(subscription->presets.begin());
  }
  const PresetOffset& preset = subscription->presets.emplace_back(
      PresetOffset{text(arguments, "broker"), integer(arguments, "queue", -1), offset_in(arguments, "offset")});
  for (PullPosition* position : subscription->positions) {
    if (preset.applies_to(position->queue())) {
      position->preset(preset.offset);
    }
  }
}

void Tracker::conclude(FindingList& findings, Report& report) const {
  report.totals = before_reset_;
  state_->sends.conclude(findings, report.totals);
  state_->transactions.conclude(findings,
                                options_.whole ? now_ms_ : std::max(now_ms_ - local_transaction_ms, last_goodbye_ms_));
  state_->retries.conclude(findings);
  conclude_groups(*state_, findings, report);
  if (state_->catalog.overflowed()) {
    findings.add({.cause = Cause::too_many_names, .count = 0, .sighting = {.time_ms = now_ms_}});
  }
}

Report Tracker::report() const {
  Report report{.queues = queue_progress(*state_), .service = service_.result()};
  FindingList findings = findings_;
  conclude(findings, report);
  const std::vector<Example> waiting = std::exchange(report.examples, {});
  findings.write_to(report, options_.whole, has_gaps_);
  report.examples.insert(report.examples.end(), waiting.begin(), waiting.end());
  report.totals.unconfirmed = report.totals.attempted - report.totals.stored - report.totals.never_stored;
  return report;
}

}  // namespace rmqconform::account
