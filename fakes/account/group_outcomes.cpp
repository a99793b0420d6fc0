#include "fakes/account/group_outcomes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/counted.hpp"

namespace rmqconform::account {
namespace {

// Whether the group is past the message's place, though the message was not delivered to it.
bool has_passed(const ClusterState& state, const Group& group, const MessageRecord& message) {
  if (message.queue == nullptr) {
    return false;
  }
  const PullPosition* pulling = state.pulls.find(group, *message.queue);
  const PopTracker::Position* popping = state.pops.find(group, *message.queue);
  return (pulling != nullptr && message.offset < pulling->passed()) ||
         (popping != nullptr && message.offset < popping->first);
}

bool was_left_out(const PullPosition* position, const MessageRecord& message) {
  return position != nullptr && position->last_short_reply().seq != 0 && position->has_read(message.offset) &&
         position->subscription().expression && !position->subscription().may_hide_messages;
}

bool was_preset_past(const Subscription& subscription, const MessageRecord& message) {
  const auto last = std::ranges::find_if(
      subscription.presets.rbegin(), subscription.presets.rend(),
      [&](const auto& preset) { return message.queue != nullptr && preset.applies_to(*message.queue); });
  return last != subscription.presets.rend() && message.offset < last->offset;
}

// Counts the messages that have not reached a group in two ways. Offsets show those whose sends the traffic lacks, and
// sends show those whose queues are not known.
class WaitingCount {
 public:
  WaitingCount(const ClusterState& state, FindingList& findings, Report& report)
      : state_(state), findings_(findings), report_(report) {}

  void count() {
    count_positions();
    count_deliveries();
    for (const MessageRecord& message : state_.messages.records()) {
      count_message(message);
    }
    for (const Topic& topic : state_.catalog.topics()) {
      report_.totals.waiting += topic.subscriptions.empty() ? topic.forgotten : 0;
      for (const Subscription* subscription : topic.subscriptions) {
        add_up(*subscription);
      }
    }
    for (const auto& [group, count] : awaited_retries_) {
      report_.totals.waiting += count;
    }
  }

 private:
  struct Counts {
    int64_t ahead = 0;        // By offsets.
    int64_t undelivered = 0;  // By sends.
    int64_t skipped = 0;      // Less those that are known by their sends.
    int64_t unsent = 0;       // Deliveries whose sends are not in the table.
    int64_t unfinished = 0;
  };

  void give_example(std::string_view topic, std::string_view group, std::string_view id, std::string_view why) {
    add_example(report_, {"waiting", fmt::format("a message of {} {}", topic, why), std::string(id), std::string(topic),
                          std::string(group)});
  }
  bool wants_examples() const { return report_.examples.size() < most_examples; }

  void count_positions() {
    for (const PullPosition& position : state_.pulls.positions()) {
      Counts& counts = counts_[&position.subscription()];
      counts.skipped += position.conclude(findings_);
      counts.ahead += std::max<int64_t>(position.queue().end - position.passed(), 0);
      counts.unfinished += position.count_uncommitted();
      for (auto held = position.uncommitted().begin(); wants_examples() && held != position.uncommitted().end();
           ++held) {
        if (const MessageRecord* record = state_.messages.find(held->id);
            record != nullptr && position.awaits_commit(*held)) {
          const std::string& group = position.subscription().group->name;
          give_example(record->topic->name, group, state_.messages.id_of(*record),
                       fmt::format("was delivered to group {}, which has not committed past it", group));
        }
      }
    }
    for (const PopTracker::Position& position : state_.pops.positions()) {
      if (const auto backlog = state_.pops.backlog_of(position)) {
        findings_.add(*backlog);
        counts_[position.subscription].skipped += backlog->count;
      }
    }
  }

  void count_deliveries() {
    for (const auto& [key, unacked] : state_.pops.unacked()) {
      ++counts_[unacked.subscription].unfinished;
      if (const std::string& group = unacked.subscription->group->name; wants_examples()) {
        give_example(unacked.subscription->topic->name, group, unacked.id,
                     fmt::format("was delivered to group {}, which has not acked it", group));
      }
    }
    for (const Group& group : state_.catalog.groups()) {
      awaited_retries_[&group] = group.forgotten_retries;
    }
    state_.retries.for_each_awaited([&](const Group& group, std::string_view topic, std::string_view id) {
      ++awaited_retries_[&group];
      if (wants_examples()) {
        give_example(topic, group.name, id, fmt::format("waits for its retry in group {}", group.name));
      }
    });
  }

  void count_message(const MessageRecord& message) {
    const Topic& topic = *message.topic;
    const bool deliverable = message.is_deliverable();
    if (deliverable && topic.subscriptions.empty()) {
      ++report_.totals.waiting;
      if (wants_examples()) {
        give_example(topic.name, "", id_of(message), "is stored, and no group reads the topic");
      }
    }
    for (const Subscription* subscription : topic.subscriptions) {
      const Group& group = *subscription->group;
      if ((message.delivered_to & subscription->bit) != 0) {
        counts_[subscription].unsent += deliverable ? 0 : 1;
      } else if (!deliverable || subscription->bit == 0) {
        continue;
      } else if (has_passed(state_, group, message)) {
        note_passed(*subscription, message);
      } else if (subscription->wants(message.tag, message.lite_topic) && !was_preset_past(*subscription, message)) {
        // A message that a skip explains is no example, and only the count can show that.
        if (Counts& counts = counts_[subscription]; ++counts.undelivered > counts.skipped && wants_examples()) {
          give_example(topic.name, group.name, id_of(message), "has not been delivered to group " + group.name);
        }
      }
    }
  }

  void note_passed(const Subscription& subscription, const MessageRecord& message) {
    const PullPosition* position = state_.pulls.find(*subscription.group, *message.queue);
    if (was_left_out(position, message)) {
      findings_.add({.cause = Cause::left_out,
                     .sighting = position->last_short_reply(),
                     .earlier_seq = message.seq,
                     .topic = message.topic->name,
                     .group = subscription.group->name,
                     .broker = message.queue->broker,
                     .queue = message.queue->id,
                     .message_id = id_of(message)});
    } else if (Counts& counts = counts_[&subscription];
               counts.skipped > 0 && (position == nullptr || position->why_skipped(message.offset))) {
      --counts.skipped;
      findings_.name_skipped({.topic = message.topic->name,
                              .group = subscription.group->name,
                              .broker = message.queue->broker,
                              .queue = message.queue->id,
                              .from_offset = message.offset,
                              .message_id = id_of(message)});
    }
  }

  void add_up(const Subscription& subscription) {
    const Counts& counts = counts_[&subscription];
    const Topic& topic = *subscription.topic;
    const int64_t forgotten = std::max<int64_t>(topic.forgotten - subscription.forgotten_done - counts.unsent, 0);
    const int64_t by_sends = counts.undelivered + forgotten - counts.skipped;
    int64_t by_offsets = subscription.tags.empty() || subscription.is_sql ? counts.ahead : 0;
    if (topic.name.starts_with(retry_prefix)) {
      by_offsets -= awaited_retries_[subscription.group];
    }
    const int64_t count =
        std::max({by_sends, by_offsets, int64_t{0}}) + counts.unfinished + subscription.forgotten_unacked;
    report_.totals.waiting += count;
    const auto is_its_own = [&](const Example& example) { return example.group == subscription.group->name; };
    if (count > 0 && std::ranges::none_of(report_.examples, is_its_own)) {
      add_example(report_, {"waiting",
                            fmt::format("group {} is {} behind on {}", subscription.group->name,
                                        counted(count, "message"), topic.name),
                            "", topic.name, subscription.group->name});
    }
  }

  std::string id_of(const MessageRecord& message) const { return state_.messages.id_of(message); }

  const ClusterState& state_;
  FindingList& findings_;
  Report& report_;
  boost::unordered_flat_map<const Subscription*, Counts> counts_;
  boost::unordered_flat_map<const Group*, int64_t> awaited_retries_;
};

Fate fate_after_delivery(const ClusterState& state, const Group& group, std::string_view id) {
  if (state.pops.awaits_ack(group, id)) {
    return {"waiting", "delivered, and not acked"};
  }
  const Key key = key_of(id);
  for (const PullPosition* position : group.positions) {
    if (std::ranges::any_of(position->uncommitted(),
                            [&](const Uncommitted& held) { return held.id == key && position->awaits_commit(held); })) {
      return {"waiting", "delivered, and no commit has passed it"};
    }
  }
  if (group.broadcast) {
    return {"consumed", "delivered to a broadcast consumer, which does not commit offsets to the broker"};
  }
  return {"consumed", group.positions.empty() ? "consumed and acked" : "consumed and committed"};
}

Fate fate_without_delivery(const ClusterState& state, const Subscription& subscription, const MessageRecord& message,
                           bool has_gaps) {
  const PullPosition* position =
      message.queue != nullptr ? state.pulls.find(*subscription.group, *message.queue) : nullptr;
  if (const auto skip = position != nullptr ? position->why_skipped(message.offset) : std::nullopt;
      skip && !(has_gaps && skip->fits_gaps)) {
    return {"skipped", fmt::format("never delivered, and the group skipped it: {}", reason_for(skip->cause))};
  }
  if (was_left_out(position, message)) {
    return {"skipped", fmt::format("never delivered, and it may be lost: {}", reason_for(Cause::left_out))};
  }
  const bool was_read = position != nullptr && position->has_read(message.offset);
  if (subscription.is_sql ? was_read : !subscription.wants(message.tag, message.lite_topic)) {
    return {"filtered", "not delivered, because the group does not subscribe to it"};
  }
  if (has_passed(state, *subscription.group, message) || was_preset_past(subscription, message)) {
    return {"unknown", "the group is past it, and the traffic shows no delivery"};
  }
  return {"waiting", subscription.is_sql ? "not delivered so far, and the group's SQL filter may leave it out"
                                         : "not delivered so far"};
}

}  // namespace

void conclude_groups(const ClusterState& state, FindingList& findings, Report& report) {
  WaitingCount(state, findings, report).count();
}

std::vector<QueueProgress> queue_progress(const ClusterState& state) {
  std::vector<QueueProgress> queues;
  const auto add = [&](const Subscription& subscription, const Queue& queue, int64_t committed, int64_t done) {
    queues.push_back({.group = subscription.group->name,
                      .topic = queue.topic->name,
                      .broker = queue.broker,
                      .queue = queue.id,
                      .committed = committed >= 0 ? std::optional(committed) : std::nullopt,
                      .end = queue.end,
                      .lag = std::max<int64_t>(queue.end - done, 0)});
  };
  for (const PullPosition& position : state.pulls.positions()) {
    const int64_t committed = position.committed();
    add(position.subscription(), position.queue(), committed,
        committed >= 0 ? committed : position.passed() - position.count_uncommitted());
  }
  boost::unordered_flat_map<const PopTracker::Position*, int64_t> lowest_unacked;
  for (const auto& [key, unacked] : state.pops.unacked()) {
    int64_t& lowest = lowest_unacked.try_emplace(unacked.position, unacked.offset).first->second;
    lowest = std::min(lowest, unacked.offset);
  }
  for (const PopTracker::Position& position : state.pops.positions()) {
    if (!position.is_lite && state.pulls.find(*position.subscription->group, *position.queue) == nullptr) {
      const int64_t done = lowest_unacked.try_emplace(&position, position.next).first->second;
      add(*position.subscription, *position.queue, done, done);
    }
  }
  std::ranges::sort(queues, {},
                    [](const QueueProgress& one) { return std::tie(one.group, one.topic, one.broker, one.queue); });
  return queues;
}

std::vector<Fate> fates_of(const ClusterState& state, std::string_view id, const std::set<std::string>& receivers,
                           bool has_gaps) {
  const MessageRecord* message = state.messages.find(key_of(id));
  std::vector<Fate> fates;
  std::map<std::string, Fate> by_group;
  if (message != nullptr) {
    fates.push_back(state.sends.fate_of(*message));
    for (const Subscription* subscription : message->topic->subscriptions) {
      if (message->is_deliverable()) {
        by_group[subscription->group->name] = fate_without_delivery(state, *subscription, *message, has_gaps);
      }
    }
  }
  for (const std::string& name : receivers) {
    if (const Group* group = state.catalog.find_group(name)) {
      by_group[name] = fate_after_delivery(state, *group, id);
    }
  }
  for (auto& [name, fate] : by_group) {
    fates.push_back(state.retries.fate_of(*state.catalog.find_group(name), id).value_or(fate));
    fates.back().group = name;
  }
  return fates;
}

}  // namespace rmqconform::account
