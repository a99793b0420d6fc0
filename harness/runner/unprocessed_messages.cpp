#include "harness/runner/unprocessed_messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <unordered_set>

#include "base/text.hpp"

namespace rmqconform {
namespace {

// Nothing for a topic that does not exist.
JsonArray listed_by(Cluster& cluster, const char* command, const JsonObject& arguments) {
  try {
    return as_list(cluster.command(command, arguments));
  } catch (const ValueError&) {
    return {};
  }
}

// Knows messages by id and by body, since a client's own retry copy has a new id, and an edited one a new body.
class MessageSet {
 public:
  void add(const Json& message) { keys_.insert({text(message, "message_id"), text(message, "body_hash")}); }
  bool has(const Json& message) const {
    return keys_.contains(text(message, "message_id")) || keys_.contains(text(message, "body_hash"));
  }

 private:
  std::unordered_set<std::string> keys_;
};

// The messages that one consumer's group is done with. A broadcast consumer is its own group, and never retries.
MessageSet done_by(const ConsumerState& consumer, TrialContext& context) {
  const StartClient& settings = consumer.settings();
  MessageSet seen;
  MessageSet done;
  for (const EventRecord& event : context.evidence.events) {
    if (event.group != settings.group || (settings.is_broadcast && event.client != consumer.start->client)) {
      continue;
    }
    if (event.kind == EventKind::delivered) {
      (has_listener(*event.client_kind) ? seen : done).add(event.fields);
    } else if (event.kind == EventKind::processed && (event.ok || settings.is_broadcast)) {
      done.add(event.fields);
    }
  }
  // The server also gives up on a message that no listener ever got, and that is no progress.
  for (const Json& message : listed_by(*context.cluster, "messages", {{"topic", "%DLQ%" + settings.group}})) {
    if (seen.has(message)) {
      done.add(message);
    }
  }
  return done;
}

// Whether the group's position lets it skip the message. Only one that starts at the first offset must read all.
bool may_skip(const Json& message, const std::string& topic, const JsonArray& offsets) {
  const auto* position = std::ranges::find_if(offsets, [&](const Json& one) {
    return is(one, "topic", topic) && member(one, "broker") == member(message, "broker") &&
           member(one, "queue") == member(message, "queue");
  });
  return position == offsets.end() || integer(message, "queue_offset") < integer(*position, "offset");
}

void add_due(const ConsumerState& consumer, const ConsumerStates& consumers, TrialContext& context,
             std::set<std::string>& counted, ProgressMeasure& measure) {
  const StartClient& settings = consumer.settings();
  const std::string who = settings.is_broadcast ? consumer.start->client : settings.group;
  const bool speaks_grpc =
      missing_capability({"grpc"}, context.processes.named(consumer.start->process).hello().capabilities).empty();
  const bool reads_all = (settings.starts_from_first || speaks_grpc) && !consumers.was_moved(settings.group);
  const JsonArray offsets =
      reads_all ? JsonArray() : listed_by(*context.cluster, "offsets", {{"group", settings.group}});
  const MessageSet done = done_by(consumer, context);
  for (const std::string& topic : consumer.topics) {
    for (const Json& message : listed_by(*context.cluster, "messages", {{"topic", topic}})) {
      const auto lite_topic = consumer.lite_topics.find(text(message, "lite_topic"));
      const bool is_subscribed = !is_lite(consumer.start->kind) || (lite_topic != consumer.lite_topics.end() &&
                                                                    real(message, "born_ms") >= lite_topic->second - 1);
      if (!is_subscribed || !consumers.passes_filters(settings.group, topic, text(message, "tag")) ||
          (!reads_all && !done.has(message) && may_skip(message, topic, offsets)) ||
          !counted.insert(who + " " + text(message, "message_id")).second) {
        continue;
      }
      ++measure.due;
      if (!done.has(message)) {
        measure.missing.push_back(fmt::format("{} ({} {}/{}) by {}", message_label(message), topic,
                                              text(message, "broker"), integer(message, "queue"), who));
      }
    }
  }
}

// The first pair of messages of one message group that were processed in the wrong order; empty if there is none.
std::string first_disorder(const std::vector<std::string>& processed, const ConsumerStates& consumers) {
  std::unordered_set<std::string_view> seen;
  std::map<std::pair<std::string_view, int64_t>, std::pair<int64_t, std::string_view>> latest;
  for (const std::string_view body : processed) {
    const SendMany* send = consumers.bulk_send_of(body);
    if (send == nullptr || !send->ordered_groups || !seen.insert(body).second) {
      continue;
    }
    const size_t digits = body.rfind('-') + 1;
    const int64_t index = to_integer(body.substr(digits)).value_or(0);
    auto& [latest_index, latest_body] = latest[{body.substr(0, digits), index % *send->ordered_groups}];
    if (index < latest_index) {
      return fmt::format(R"(the listener got "{}" after "{}" of the same message group)", body, latest_body);
    }
    latest_index = index;
    latest_body = body;
  }
  return {};
}

void add_due_in_bulk(const ConsumerState& consumer, const ConsumerStates& consumers,
                     const Application::BulkTotals& totals, std::set<std::string>& counted, ProgressMeasure& measure) {
  static const std::vector<std::string> none;
  const auto list_at = [](const auto& lists, const std::string& key) -> auto& {
    return lists.contains(key) ? lists.at(key) : none;
  };
  const std::string& group = consumer.settings().group;
  const std::vector<std::string>& processed = list_at(totals.processed_by_group, group);
  const boost::unordered_flat_set<std::string_view> done(processed.begin(), processed.end());
  for (const std::string& topic : consumer.topics) {
    if (!counted.insert(group + " " + topic).second) {
      continue;
    }
    for (const std::string& body : list_at(totals.sent_by_topic, topic)) {
      if (consumers.passes_filters(group, topic, consumers.bulk_send_of(body)->tag)) {
        ++measure.due;
        if (!done.contains(body)) {
          measure.missing.push_back(fmt::format(R"(message "{}" by {})", body, group));
        }
      }
    }
  }
  // With two members, the order in which their lists were drained says nothing.
  const auto is_in_group = [&](const auto& other) { return other.second.settings().group == group; };
  if (consumer.settings().is_ordered && std::ranges::count_if(consumers.running(), is_in_group) == 1 &&
      measure.disorder.empty()) {
    measure.disorder = first_disorder(processed, consumers);
    measure.is_ordered = true;
  }
}

}  // namespace

ProgressMeasure find_unprocessed_messages(const ConsumerStates& consumers, TrialContext& context) {
  ProgressMeasure measure;
  std::set<std::string> counted;
  for (const auto& entry : consumers.running()) {
    const ConsumerState& consumer = entry.second;
    if (consumer.settings().is_bulk) {
      context.application->read_bulk_totals([&](const Application::BulkTotals& totals) {
        add_due_in_bulk(consumer, consumers, totals, counted, measure);
      });
    } else {
      add_due(consumer, consumers, context, counted, measure);
    }
  }
  return measure;
}

}  // namespace rmqconform
