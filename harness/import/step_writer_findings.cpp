// The steps that bring back a finding, each with a check that its symptom showed.
#include <algorithm>

#include "harness/import/step_writer.hpp"

namespace rmqconform::import {
namespace {

int64_t shortened_ms(const captures::Finding& finding, int64_t longest_ms) {
  return std::min(static_cast<int64_t>(finding.to_ms - finding.from_ms), longest_ms);
}

JsonObject server_step(std::string_view command, Json arguments) {
  return {{"server", JsonObject{{command, std::move(arguments)}}}};
}

}  // namespace

// Messages of no interest, which bring a topic's sends up to a number.
void StepWriter::send_fillers(const std::string& topic, int64_t count, const char* modifier) {
  const auto is_its_send = [&](const Json& exchange) {
    return is(exchange, "op", "send") && is(exchange, "topic", topic);
  };
  const auto example = std::ranges::find_if(plan_.exchanges, is_its_send);
  if (example == plan_.exchanges.end() || count <= 0) {
    return;
  }
  const ReplayClient& producer = *plan_.client_of(*example);
  JsonObject message{{"body", count > 1 ? "filler {n}" : "filler"}};
  // The topic's type needs these.
  for (const auto& [key, value] : shortened(text(*example, "message_id"), producer.topics.front())) {
    if (key == "topic" || key == "deliver_in_ms" || key == "delay_level" || key == "priority") {
      message[key] = value;
    } else if (key == "message_group" || key == "lite_topic") {
      message[key] = "filler";
    }
  }
  JsonObject step{{"send", std::move(message)}, {modifier, true}};
  if (flag(items(*example, "messages")[0], "transactional")) {
    step.insert({{"mode", "transaction"}, {"resolve", "rollback"}});
  }
  if (count > 1) {
    step["repeat"] = count;
  }
  if (faults_.request_timeout_ms > 0 || faults_.faults_affect_starts) {
    step["within_ms"] = long_wait_ms;
  }
  sends_made_[topic] += count;
  call(producer, std::move(step));
}

// How many sends reach every queue of the topic.
int64_t StepWriter::round_of(const std::string& topic) const {
  constexpr int64_t longest_round = 64;
  const auto found = plan_.topics.find(topic);
  return found == plan_.topics.end()
             ? 0
             : std::min(longest_round, std::max<int64_t>(found->second.queues, 4) *
                                           std::max<int64_t>(std::ssize(found->second.brokers), 1));
}

void StepWriter::replay_findings_before(double time_ms) {
  for (; next_replay_ < plan_.replays.size() && plan_.replays[next_replay_].finding.from_ms <= time_ms;
       ++next_replay_) {
    const FindingReplay& replay = plan_.replays[next_replay_];
    if (replay.finding.kind == "outage") {
      replay_outage(replay);
    } else if (replay.finding.kind == "rebalance-storm") {
      replay_rebalance_storm(replay);
    } else if (replay.finding.kind == "slow" && replay.finding.ops.front() == "send") {
      const int64_t brokers = std::max<int64_t>(std::ssize(plan_.topics.at(replay.topic).brokers), 1);
      const int64_t needed = brokers * faults_.slow_sends_needed.at(replay.name) + round_of(replay.topic);
      send_fillers(replay.topic, needed - sends_made_[replay.topic], "retry");
    }
  }
}

void StepWriter::replay_outage(const FindingReplay& replay) {
  constexpr int64_t longest_outage_ms = 10'000;
  const JsonObject node{{"node", replay.finding.node}};
  const JsonObject answered{{"node", replay.finding.node}, {"outcome", "answered"}};
  for (const ReplayClient& client : plan_.clients) {
    start(client);
  }
  send_fillers(replay.topic, round_of(replay.topic), "retry");
  add({{"wait", JsonObject{{"wire", "*"}, {"where", answered}}}, {"within_ms", long_wait_ms}});
  JsonObject stop = server_step("stop", node);
  stop["as"] = replay.name;
  add(std::move(stop));
  // These may reach no server, so they do not count towards a rule.
  const int64_t counted = sends_made_[replay.topic];
  send_fillers(replay.topic, replay.finding.node == "proxy" ? 1 : round_of(replay.topic), "may_fail");
  sends_made_[replay.topic] = counted;
  add({{"quiet_ms", std::max<int64_t>(shortened_ms(replay.finding, longest_outage_ms), 1)}});
  JsonObject restart = server_step("start", node);
  restart["as"] = replay.name + "-ends";
  add(std::move(restart));
  send_fillers(replay.topic, round_of(replay.topic), "retry");
  add({{"wait", JsonObject{{"wire", "*"}, {"where", answered}, {"after", replay.name + "-ends"}}},
       {"within_ms", long_wait_ms}});
  checks.push_back(JsonObject{
      {"name", "replays-" + replay.name}, {"event", "disconnected"}, {"after", replay.name}, {"some", node}});
}

void StepWriter::replay_rebalance_storm(const FindingReplay& replay) {
  constexpr int64_t most_changes = 12;
  constexpr int64_t longest_storm_ms = 6000;
  const int64_t changes = std::min((replay.finding.count + 1) / 2 * 2, most_changes);
  const JsonObject notice{{"group", replay.finding.group}};
  start(*plan_.consumer_of(replay.finding.group));
  add({{"wait", JsonObject{{"wire", "receive"}, {"where", notice}}}, {"within_ms", long_wait_ms}});
  for (int64_t change = 0; change < changes; ++change) {
    add(server_step("member",
                    JsonObject{{"group", replay.finding.group}, {"client_id", "other"}, {"present", change % 2 == 0}}));
    add({{"quiet_ms", shortened_ms(replay.finding, longest_storm_ms) / changes + 1}});
  }
  checks.push_back(JsonObject{{"name", "replays-" + replay.name},
                              {"wire", "members_changed"},
                              {"where", notice},
                              {"count", JsonObject{{"min", changes}}}});
}

// The listener does not return from one message. This comes before all other steps, so that the offsets are known.
void StepWriter::replay_stuck_queue(const FindingReplay& replay) {
  constexpr int64_t longest_stall_ms = 13'000;  // More than two of any client's commit periods.
  constexpr int waiting_messages = 8;
  const captures::Finding& finding = replay.finding;
  const ReplayClient& consumer = *plan_.consumer_of(finding.group);
  const int64_t queue =
      finding.queue.value_or(0) < plan_.topics.at(replay.topic).queues ? finding.queue.value_or(0) : 0;
  const auto message = [&](const std::string& body) {
    JsonObject stored{{"topic", replay.topic}, {"broker", finding.broker}, {"queue", queue}, {"body", body}};
    if (const auto tags = consumer.tag_filters.find(replay.topic); tags != consumer.tag_filters.end()) {
      stored["tag"] = tags->second.substr(0, tags->second.find_first_of(" |"));
    }
    if (finding.is_popped) {
      stored["message_group"] = replay.name;
    }
    return stored;
  };
  const std::string held = "unfinished " + replay.name;
  add(server_step("inject", JsonArray{message("finished"), message(held)}));
  states_.at(consumer.name).held_body = held;
  start(consumer);
  add({{"wait", JsonObject{{"delivered", consumer.name}, {"where", JsonObject{{"body", held}}}}},
       {"within_ms", long_wait_ms}});
  JsonObject grow = server_step("inject", message("waiting {n}"));
  grow["repeat"] = waiting_messages;
  add(std::move(grow));
  add({{"quiet_ms", std::max<int64_t>(shortened_ms(finding, longest_stall_ms), 1)}});
  const JsonObject commits{{"group", finding.group},
                           {"topic", replay.topic},
                           {"broker", finding.broker},
                           {"queue", queue},
                           {"commit_offset", JsonObject{{"min", 1}}}};
  JsonObject check{{"name", "replays-" + replay.name}};
  if (finding.is_popped) {
    check.insert({{"delivered", consumer.name},
                  {"where", JsonObject{{"body", JsonObject{{"like", "waiting *"}}}}},
                  {"count", 0}});
  } else {
    add({{"wait", JsonObject{{"wire", JsonArray{"commit", "receive"}}, {"where", commits}}}});
    check.insert({{"expect", "the group's offset stays at the message that its listener has not finished"},
                  {"wire", JsonArray{"commit", "receive"}},
                  {"where", commits},
                  {"is", JsonObject{{"commit_offset", 1}}}});
  }
  check["before"] = replay.name + "-ends";
  checks.push_back(std::move(check));
  call(consumer, {{"unblock", JsonObject()}, {"as", replay.name + "-ends"}});
}

// Follows a change of a topic's brokers, queues or write permission.
void StepWriter::replay_route_layout(const std::string& topic, Route& route, const Json& exchange) {
  constexpr int most_changes = 4;
  const captures::RoutedBrokers before = std::exchange(route.brokers, captures::brokers_in_route(exchange));
  if (before.empty() || route.brokers.empty() || before == route.brokers) {
    route.brokers = route.brokers.empty() ? before : route.brokers;
    return;
  }
  if (++route.changes > most_changes) {
    ++left_out["changes of a route after its fourth"];
    return;
  }
  const Topic old = topic_with(before);
  const Topic now = topic_with(route.brokers);
  JsonObject commands;
  if (old.brokers != now.brokers || old.queues != now.queues) {
    commands["topic"] = JsonObject{
        {"name", topic}, {"queues", now.queues}, {"brokers", JsonArray(now.brokers.begin(), now.brokers.end())}};
    may_strand_messages_ =
        may_strand_messages_ || now.queues < old.queues || !std::ranges::includes(now.brokers, old.brokers);
  }
  JsonArray permissions;
  for (const auto& [name, broker] : route.brokers) {
    const auto earlier = before.find(name);
    const auto takes_sends = [](const captures::RoutedBroker& one) { return one.writable > 0 && one.has_master; };
    if (earlier != before.end() && takes_sends(earlier->second) != takes_sends(broker)) {
      permissions.push_back(JsonObject{{"name", name}, {"permission", takes_sends(broker) ? "rw" : "r"}});
    }
  }
  if (!permissions.empty()) {
    commands["broker"] = std::move(permissions);
  }
  if (commands.empty()) {
    ++left_out["changes of a route that give brokers different numbers of queues"];
    return;
  }
  // A remoting producer has a route only once it has sent.
  send_fillers(topic, sends_made_[topic] == 0 ? 1 : 0, "may_fail");
  for (const ReplayClient& client : plan_.clients) {
    if (std::ranges::count(client.topics, topic) > 0) {
      start(client);
    }
  }
  const std::string name = "route-change-" + std::to_string(++route_changes_);
  const JsonObject asked{{"wire", "route"}, {"where", JsonObject{{"topic", topic}}}};
  JsonObject asked_again = asked;
  asked_again["after"] = name;
  add({{"wait", asked}});
  add({{"server", std::move(commands)}, {"as", name}});
  add({{"wait", std::move(asked_again)}, {"within_ms", long_wait_ms}});
}

}  // namespace rmqconform::import
