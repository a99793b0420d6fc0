#include "fakes/account/pull_tracker.hpp"

#include <algorithm>

namespace rmqconform::account {
namespace {

// A push consumer holds about 1,000 messages of a queue, and only those can be sent back.
constexpr size_t most_uncommitted_of_a_queue = 8192;
constexpr size_t least_uncommitted_of_a_queue = 16;
constexpr size_t most_uncommitted = 130'000;

}  // namespace

PullPosition* PullTracker::position_of(const ExchangeView& exchange, Queue& queue) {
  const Key key = key_of(key_of(exchange.group), queue.key);
  if (PullPosition* known = positions_.find(key)) {
    return known;
  }
  Subscription* subscription = catalog_.subscription(exchange.group, exchange.topic);
  if (subscription == nullptr || !catalog_.make_room()) {
    return nullptr;
  }
  PullPosition& position = positions_.add(key, PullPosition(*subscription, queue, past_));
  subscription->positions.push_back(&position);
  subscription->group->positions.push_back(&position);
  for (const PresetOffset& preset : subscription->presets) {
    if (preset.applies_to(queue)) {
      position.preset(preset.offset);
    }
  }
  return &position;
}

void PullTracker::add(const ExchangeView& exchange) {
  const Topic* topic = catalog_.topic(exchange.topic);
  Queue* queue =
      topic != nullptr ? catalog_.queue(*topic, exchange.broker, integer(exchange.fields, "queue")) : nullptr;
  if (queue == nullptr) {
    return;
  }
  if (exchange.op != "receive" && exchange.op != "commit" && exchange.op != "query_offset") {
    return add_lookup(*topic, *queue, exchange);
  }
  PullPosition* position = position_of(exchange, *queue);
  if (position == nullptr) {
    return;
  }
  if (exchange.op == "query_offset") {
    position->add_query(exchange);
  } else if (exchange.op == "receive") {
    add_pull(*position, exchange);
  } else if (exchange.took_commit()) {
    findings_.judged(Check::skipped);
    position->add_commit(exchange, offset_in(exchange.fields, "commit_offset"),
                         tools_.find(key_of(integer(exchange.fields, "connection"))) != nullptr);
  }
  position->make_room(findings_);
}

void PullTracker::add_pull(PullPosition& position, const ExchangeView& pull) {
  if (position.is_starting()) {
    findings_.judged(Check::backlog);
  }
  position.add_request(pull);
  if (const int64_t offset = offset_in(pull.fields, "commit_offset"); offset >= 0 && pull.took_commit()) {
    findings_.judged(Check::skipped);
    position.add_commit(pull, offset, false);
  }
  position.add_reply(pull);
  if (!pull.answered()) {
    return;
  }
  const size_t most =
      std::clamp(most_uncommitted / positions().size(), least_uncommitted_of_a_queue, most_uncommitted_of_a_queue);
  for (const MessageView& message : pull.messages) {
    position.add_uncommitted({.offset = offset_in(*message.fields, "queue_offset"),
                              .log_offset = integer(*message.fields, "log_offset", -1),
                              .id = key_of(message.id),
                              .delivery_seq = pull.reply_seq,
                              .body = selector_of(message.body_hash),
                              .attempt = static_cast<int32_t>(integer(*message.fields, "attempt", 1))},
                             most);
  }
}

void PullTracker::add_lookup(const Topic& topic, Queue& queue, const ExchangeView& lookup) {
  note_tool(lookup);
  if (lookup.status == "OK" && !lookup.faulted()) {
    const int64_t offset = offset_in(lookup.fields, "offset");
    if (lookup.op == "max_offset") {
      queue.note_end(offset);
    } else if (lookup.op == "min_offset" && queue.min_offset < 0) {
      queue.min_offset = offset;
    }
  }
  for (const Subscription* subscription : topic.subscriptions) {
    if (PullPosition* position = positions_.find(key_of(subscription->group->key, queue.key))) {
      position->add_lookup(lookup);
    }
  }
}

void PullTracker::note_tool(const ExchangeView& request) {
  tools_[key_of(integer(request.fields, "connection"))] = true;
}

void PullTracker::add_reset(const ExchangeView& reset) {
  if (const Subscription* subscription = catalog_.subscription(reset.group, reset.topic)) {
    for (PullPosition* position : subscription->positions) {
      if (position->queue().broker == reset.broker) {
        position->note_reset(reset);
      }
    }
  }
}

PullTracker::Found PullTracker::find_delivery(const Group& group, const ExchangeView& request,
                                              const MessageView& message) {
  if (request.op == "send_back") {
    const int64_t log_offset = integer(request.fields, "log_offset", -1);
    for (PullPosition* position : group.positions) {
      std::vector<Uncommitted>& held = position->uncommitted();
      const auto found = std::ranges::lower_bound(held, log_offset, {}, &Uncommitted::log_offset);
      if (found != held.end() && found->log_offset == log_offset && position->queue().broker == request.broker) {
        return {position, &*found};
      }
    }
  }
  // The latest delivery with this id, or else with this body: a client may send its copy under a new id.
  const Key id = key_of(message.id);
  const uint32_t body = selector_of(message.body_hash);
  Found best;
  const auto rank = [&](const Uncommitted& held) { return std::tuple(held.id == id, !held.sent_back, held.attempt); };
  for (PullPosition* position : group.positions) {
    for (Uncommitted& held : position->uncommitted()) {
      if ((held.id == id || (body != 0 && held.body == body)) && held.delivery_seq <= request.seq &&
          (best.message == nullptr || rank(held) > rank(*best.message))) {
        best = {position, &held};
        if (held.id == id && !held.sent_back) {
          return best;
        }
      }
    }
  }
  return best;
}

}  // namespace rmqconform::account
