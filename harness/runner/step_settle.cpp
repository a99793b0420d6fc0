// The step `settle`: the faults stop, and the consumers get time to catch up.
#include <algorithm>

#include "harness/runner/call_arguments.hpp"
#include "harness/runner/step_player.hpp"
#include "harness/runner/unprocessed_messages.hpp"

namespace rmqconform {
namespace {

// A call that the application makes on its own during `settle`.
Step call_within(const Step& settle, const ConsumerState& consumer, ApiCall call) {
  return {.name = settle.name,
          .call = call,
          .client = consumer.start->client,
          .kind = consumer.start->kind,
          .process = consumer.start->process};
}

// A ping needs so little CPU that it can be on time while the client's busy threads get almost none.
bool waits_for_processor(TrialContext& context) {
  constexpr std::chrono::milliseconds period{1000};
  return std::ranges::any_of(context.processes.running(), [&](const Driver* driver) {
    const std::optional<ProcessUsage> before = driver->usage();
    context.pause(period);
    return before && 4 * driver->usage().value_or(ProcessUsage()).longest_wait_ms(*before) > period.count();
  });
}

}  // namespace

void StepPlayer::note_repair_for(const std::string& command, const Json& arguments) {
  const JsonObject healthy = {
      {"present", false}, {"permission", "rw"}, {"routed", true}, {"consume_enabled", true}, {"advertise", nullptr}};
  JsonObject repair;
  for (const auto& [key, value] : healthy) {
    if ((has(arguments, key) && member(arguments, key) != value) || (key == "present" && command == "member")) {
      repair[key] = value;
    }
  }
  if (!repair.empty()) {
    for (const char* key : {"name", "group", "client_id"}) {
      if (has(arguments, key)) {
        repair[key] = member(arguments, key);
      }
    }
    repairs_.emplace_back(command, std::move(repair));
  }
}

// A lost reply hides its messages for a minute, and a remoting client rebalances only every 20 s.
void StepPlayer::wake_consumers() {
  context_.command("end_invisibility");
  std::set<std::string> groups;
  for (const auto& [name, consumer] : consumers_.running()) {
    if (groups.insert(consumer.settings().group).second) {
      context_.command("push", JsonObject{{"op", "members_changed"}, {"group", consumer.settings().group}});
    }
  }
}

void StepPlayer::stop_faults() {
  context_.command("lift");
  context_.command("release");
  for (const Json& node : as_list(context_.command("nodes"))) {
    if (!flag(node, "running")) {
      context_.command("start", JsonObject{{"node", member(node, "name")}});
    }
  }
  for (const auto& [name, arguments] : std::exchange(repairs_, {})) {
    context_.command(name, arguments);
  }
  context_.application->stop_listener_rules();
}

// Returns the acks or the commit that it began.
std::vector<int64_t> StepPlayer::confirm_received(const Step& step, const ConsumerState& consumer,
                                                  const EventRecord& poll) {
  const JsonArray received = items(poll.fields, "messages");
  std::vector<int64_t> calls;
  if (consumer.start->kind == ClientKind::pull && !received.empty()) {
    calls.push_back(begin_call(call_within(step, consumer, ApiCall::commit), {}));
  }
  for (const Json& message : is_simple(consumer.start->kind) ? received : JsonArray()) {
    calls.push_back(begin_call(call_within(step, consumer, ApiCall::ack),
                               {{{"ref", member(message, "ref")}}, {{"message_id", member(message, "message_id")}}}));
  }
  return calls;
}

// A consumer with no listener makes progress only while its application polls. Says whether a poll brought messages.
bool StepPlayer::keep_consumers_working(const Step& step, std::map<std::string, int64_t>& open_calls) {
  bool got_messages = false;
  for (const auto& [name, consumer] : consumers_.running()) {
    const bool is_bulk = consumer.settings().is_bulk;
    const EventRecord* result = open_calls.contains(name) ? result_of(open_calls[name]) : nullptr;
    if ((has_listener(consumer.start->kind) && !is_bulk) || (open_calls.contains(name) && result == nullptr)) {
      continue;
    }
    if (result != nullptr) {
      got_messages = !confirm_received(step, consumer, *result).empty() || got_messages;
    }
    open_calls[name] = begin_call(
        call_within(step, consumer, is_bulk ? ApiCall::drain : ApiCall::receive),
        {is_bulk ? JsonObject{{"wait_ms", 300}, {"threads", 4}} : receive_arguments(consumer.start->kind, {})});
  }
  return got_messages;
}

bool StepPlayer::perform(const Step& step, const Settle& /*settle*/) {
  using std::chrono::milliseconds;
  stop_faults();
  for (const auto& [name, consumer] : consumers_.running()) {
    if (consumer.is_paused) {
      const Step resume = call_within(step, consumer, ApiCall::resume);
      await_result(step, begin_call(resume, {}));
    }
  }
  // Waking costs each hidden message an attempt, so it happens only while the consumers stand still, and ever more
  // rarely.
  milliseconds patience{700};
  auto last_change = context_.now();
  const auto began = Clock::now();
  const auto lag_before = began - context_.now();
  bool has_worked = false;
  std::map<std::string, int64_t> open_calls;
  // A measure reads every message. With thousands of them it would take the processor from the client.
  milliseconds pause_for_measure{0};
  const auto take_measure = [&] {
    const auto start = Clock::now();
    ProgressMeasure taken = find_unprocessed_messages(consumers_, context_);
    pause_for_measure = std::min(std::chrono::ceil<milliseconds>(10 * (Clock::now() - start)), milliseconds(500));
    return taken;
  };
  ProgressMeasure measure = take_measure();
  // A consumer that is still at work when the time ends is slow, not stuck. A simple one may poll an empty broker
  // several times in a row, for a second each.
  const auto is_at_work = [&] { return has_worked && context_.now() - last_change < milliseconds(5000); };
  const auto last_chance = deadline_ + 2 * limit_of(step);
  while (!measure.missing.empty() && (has_time(deadline_) || (is_at_work() && has_time(last_chance)))) {
    // A measure costs far more than a poll, so a backlog is read in between.
    auto poll_until = Clock::now();
    for (const auto next_measure = poll_until + milliseconds(500);; context_.pause(milliseconds(2))) {
      poll_until = keep_consumers_working(step, open_calls) ? Clock::now() + milliseconds(30) : poll_until;
      if (Clock::now() >= std::min(poll_until, next_measure)) {
        break;
      }
    }
    const milliseconds pause(context_.now() - last_change > milliseconds(2000) ? 250 : 50);
    context_.pause(std::max(pause, pause_for_measure));
    const size_t missing_before = measure.missing.size();
    measure = take_measure();
    has_worked = has_worked || measure.missing.size() < missing_before;
    last_change = measure.missing.size() != missing_before ? context_.now() : last_change;
    if (context_.now() - last_change > patience && !context_.clock_is_real) {
      wake_consumers();
      patience *= 2;
    }
  }
  const auto was_starved = [&] {
    return 2 * (Clock::now() - context_.now() - lag_before) > Clock::now() - began || waits_for_processor(context_);
  };
  if (!measure.missing.empty() && is_at_work() && was_starved()) {
    throw EarlyEnd{EarlyEnd::Cause::our_fault, "the machine was too busy for the consumers to catch up in time"};
  }
  for (Driver* driver : measure.missing.empty() ? std::vector<Driver*>() : context_.processes.running()) {
    driver->check_alive(limit_of({}));
  }
  // A poll that outlived its step would take the messages of later ones.
  deadline_ = context_.now() + limit_of(step);
  for (const auto& [name, call_seq] : measure.missing.empty() ? open_calls : std::map<std::string, int64_t>()) {
    for (const int64_t confirming :
         confirm_received(step, consumers_.running().at(name), await_result(step, call_seq))) {
      await_result(step, confirming);
    }
  }
  const std::vector<EventRecord>& events = context_.evidence.events;
  measure.seq = std::find_if(events.rbegin(), events.rend(), [&](const EventRecord& event) {
                  return event.kind == EventKind::step && event.step == step.name;
                })->seq;
  measure.limit = limit_in_words(step);
  context_.evidence.measures.progress.push_back(measure);
  if (!measure.missing.empty()) {
    throw ConsumersStuck();
  }
  return true;
}

}  // namespace rmqconform
