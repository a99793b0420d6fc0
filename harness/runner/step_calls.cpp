#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "harness/runner/call_arguments.hpp"
#include "harness/runner/step_player.hpp"

namespace rmqconform {
namespace {

constexpr std::chrono::milliseconds retry_pause{200};

JsonObject facts_about(const Json& message) {
  return {{"message_id", member(message, "message_id")}, {"body", member(message, "body")}};
}

}  // namespace

bool StepPlayer::perform(const Step& step, const PlainCall& call) {
  const Json arguments = with_round(call.arguments, round_);
  const bool went_well = make_call(step, arguments.as_object());
  consumers_.note_call(step, arguments, went_well, context_.now_ms());
  return went_well;
}

// A lite push consumer that gets its assignment before start has returned may never poll. A scenario that wants that
// race forces it with a start in the background; the others must not meet it by chance.
bool StepPlayer::perform(const Step& step, const StartClient& start) {
  constexpr std::string_view rule = "until-started";
  const bool avoids_race = is_lite(step.kind) && !step.in_background;
  // A process takes time to start, which is not the call's.
  const bool is_remoting =
      std::ranges::count(context_.processes.named(step.process).hello().capabilities, "remoting") > 0;
  deadline_ = context_.now() + limit_of(step);
  if (avoids_race) {
    const JsonObject delay{{"delay_ms", context_.scaled(5000).count()}};
    context_.command("fault", JsonObject{{"id", rule}, {"on", "assignment"}, {"optional", true}, {"do", delay}});
  }
  JsonObject arguments = start_arguments(step, start, *context_.cluster, context_.time_scale);
  // A gRPC client has no such option: its proxy decides.
  if (start.starts_from_first && step.kind != ClientKind::producer && is_remoting) {
    arguments["options"].as_object().emplace("from", "first");
  }
  const bool started = make_call(step, arguments);
  if (avoids_race) {
    context_.command("clear_faults", JsonObject{{"id", rule}});
  }
  if (avoids_race && started) {
    await_lite_consumers_first_requests(step);
  }
  consumers_.note_start(step, started);
  return started;
}

// Some lite consumers return from start before their first, empty sync or before their Settings. Either would race the
// scenario's first subscription and make its verdict a matter of chance.
void StepPlayer::await_lite_consumers_first_requests(const Step& step) {
  const int64_t call_seq = integer(last_results_[step.name], "call_seq");
  const auto answered = [&](std::string_view operation) {
    return std::ranges::any_of(context_.evidence.exchanges, [&](const Json& exchange) {
      return seq_of(exchange) > call_seq && is(exchange, "op", operation) && !is(exchange, "outcome", "open");
    });
  };
  context_.wait_until(context_.now() + context_.scaled(5000), [&] { return answered("settings"); });
  context_.wait_until(context_.now() + context_.scaled(1500), [&] { return answered("sync_lite"); });
}

bool StepPlayer::perform(const Step& step, const SendMessages& send) {
  return make_call(step, send_arguments(step, send, round_, *context_.cluster));
}

bool StepPlayer::perform(const Step& step, const SendMany& send) {
  JsonObject arguments = send.arguments;
  arguments["prefix"] = bulk_prefix(step, round_);
  consumers_.note_bulk_send(bulk_prefix(step, round_), send);
  return make_call(step, arguments);
}

// An application polls again after an error, and some clients report an empty poll as one.
bool StepPlayer::perform(const Step& step, const ReceiveMessages& receive) {
  const JsonObject arguments = receive_arguments(step.kind, receive.arguments);
  if (receive.count == 0) {
    return make_call(step, arguments);
  }
  const auto polling_ends = deadline_;
  int64_t count = 0;
  std::string last_error;
  while (count < receive.count && has_time(polling_ends)) {
    deadline_ = context_.now() + limit_of({});
    const EventRecord result = await_result(step, begin_call(step, {arguments}));
    const JsonArray& messages = items(result.fields, "messages");
    count += std::ranges::count_if(messages, [&](const Json& message) { return receive.until.matches(message); });
    if (!result.ok) {
      last_error = "; " + summarize_record(result.fields);
    }
    if (messages.empty()) {
      context_.pause(retry_pause / 4);
    }
  }
  const std::string which = receive.until.empty() ? "" : " where " + receive.until.in_words();
  return count >= receive.count || give_up(step,
                                           fmt::format("the application receives {}{} {}",
                                                       counted(receive.count, "message"), which, limit_in_words(step)),
                                           fmt::format("it got {}{}", count, last_error));
}

// The latest delivery of each message.
std::vector<Json> StepPlayer::received_by(const Step& step, const Pattern& which) const {
  std::vector<Json> latest;
  for (const EventRecord& event : context_.evidence.events) {
    // A reply is sent by a producer, about a message that a consumer got.
    const bool is_ours = event.client == step.client || step.call == ApiCall::reply;
    if (event.kind == EventKind::delivered && is_ours && event.seq > loop_round_seq_ && which.matches(event.fields)) {
      std::erase_if(latest, [&](const Json& older) { return is(older, "message_id", event.message_id); });
      latest.push_back(event.fields);
    }
  }
  return latest;
}

bool StepPlayer::perform(const Step& step, const ActOnReceived& action) {
  const std::vector<Json> messages = received_by(step, action.messages);
  if (messages.empty()) {
    return give_up(step,
                   "the application has received a message" +
                       (action.messages.empty() ? "" : " where " + action.messages.in_words()),
                   "it has none");
  }
  bool all_well = true;
  for (const Json& message : messages) {
    JsonObject arguments = action.arguments;
    arguments["ref"] = member(message, "ref");
    if (step.call == ApiCall::reply) {
      arguments["body_base64"] = to_base64("re: " + text(message, "body"));
    }
    all_well = make_call(step, arguments, facts_about(message)) && all_well;
  }
  return all_well;
}

bool StepPlayer::perform(const Step& step, const EditHeldMessages& edit) {
  std::vector<Json> messages = received_by(step, {});
  if (has_listener(step.kind)) {
    const JsonArray held = await_held_callback(step).value_or(Application::HeldCallback()).messages;
    messages.assign(held.begin(), held.end());
  }
  bool all_well = !messages.empty() || give_up(step, "the application has received a message", "it has none");
  for (const Json& message : messages) {
    JsonObject arguments = edit.changes;
    arguments["ref"] = member(message, "ref");
    JsonObject facts = facts_about(message);
    if (const Json* body = edit.changes.if_contains("body")) {
      facts["body"] = *body;
      arguments["body_base64"] = to_base64(as_text(*body));
      arguments.erase("body");
    }
    all_well = make_call(step, arguments, facts) && all_well;
  }
  return all_well;
}

bool StepPlayer::perform(const Step& step, const RecallSent& recall) {
  const Json& sent = last_results_[recall.step];
  return has(sent, "recall_handle")
             ? make_call(step, {{"topic", step.topic}, {"recall_handle", member(sent, "recall_handle")}})
             : give_up(step, "the send's result has a recall handle", "it has none");
}

std::optional<Application::HeldCallback> StepPlayer::await_held_callback(const Step& step) {
  std::optional<Application::HeldCallback> held;
  const auto is_held = [&] { return (held = context_.application->held_callback(step.inside)).has_value(); };
  if (!context_.wait_until(deadline_, is_held, cutoff_)) {
    give_up(step, fmt::format(R"(a callback of "{}" is held {})", step.inside, limit_in_words(step)), "none came");
  }
  return held;
}

int64_t StepPlayer::begin_call(const Step& step, Application::Call call) {
  const int64_t call_seq = context_.application->call(step, context_.processes.named(step.process), std::move(call));
  if (const auto* start = step.get<StartClient>()) {
    context_.evidence.clients.push_back({step.client, call_seq, step.process, start->is_ordered, start->is_traced});
  }
  return call_seq;
}

bool StepPlayer::make_call(const Step& step, const JsonObject& arguments, const JsonObject& facts) {
  Application::Call call{arguments, facts};
  if (!step.inside.empty()) {
    const auto held = await_held_callback(step);
    if (!held) {
      return false;
    }
    call.inside = held->id;
  }
  const auto retrying_ends = deadline_;
  while (true) {
    deadline_ = context_.now() + limit_of(step);
    const int64_t call_seq = begin_call(step, call);
    if (step.in_background) {
      in_background_[step.name].push_back(call_seq);
      return true;
    }
    const EventRecord result = await_result(step, call_seq);
    if (result.ok || !step.retries || !has_time(retrying_ends)) {
      return accept(step, result);
    }
    context_.pause(retry_pause);
  }
}

const EventRecord* StepPlayer::result_of(int64_t call_seq) const {
  const std::vector<EventRecord>& events = context_.evidence.events;
  const auto found = std::find_if(std::ranges::upper_bound(events, call_seq, {}, &EventRecord::seq), events.end(),
                                  [&](const EventRecord& event) { return event.call_seq == call_seq; });
  return found == events.end() ? nullptr : &*found;
}

EventRecord StepPlayer::await_result(const Step& step, int64_t call_seq) {
  if (!context_.wait_until(deadline_, [&] { return result_of(call_seq) != nullptr; })) {
    fail_unless_frozen(fmt::format("the call returns or fails {}", limit_in_words(step)), "it hung");
  }
  const EventRecord& result = *result_of(call_seq);
  last_results_[result.step] = result.fields;
  return result;
}

bool StepPlayer::accept(const Step& step, const EventRecord& result) {
  if (!result.ok && !step.may_fail) {
    throw StepFailed{fmt::format("{} succeeds", api_calls.of(*result.call)), summarize_record(result.fields),
                     result.seq};
  }
  return result.ok;
}

}  // namespace rmqconform
