#include "harness/runner/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "harness/runner/call_arguments.hpp"
#include "harness/scenario/scenario.hpp"

namespace rmqconform {
namespace {

constexpr int64_t usual_limit_ms = 15'000;
constexpr int64_t liveness_limit_ms = 10'000;
constexpr std::chrono::milliseconds retry_pause{200};

std::chrono::milliseconds time_cap(const Step& step) {
  constexpr std::chrono::milliseconds never = std::chrono::years(1);
  return std::chrono::milliseconds(integer(step.source, "at_most_ms", never.count()));
}

// The latest delivery of each message that a step names.
std::vector<Json> received_by(const Step& step, const Evidence& evidence) {
  std::vector<Json> latest;
  for (const Json& event : evidence.events) {
    // A reply is sent by a producer, about a message that a consumer got.
    const bool is_ours = is(event, "client", step.client) || step.verb == "reply";
    if (is(event, "event", "delivered") && is_ours && step.messages.matches(event)) {
      std::erase_if(latest,
                    [&](const Json& older) { return member(older, "message_id") == member(event, "message_id"); });
      latest.push_back(event);
    }
  }
  return latest;
}

}  // namespace

bool StepPlayer::is_skipped(const Step& step) const {
  const auto went = [&](const char* key, bool well) {
    const auto found = went_well_.find(text(step.source, key));
    return !has(step.source, key) || (found != went_well_.end() && found->second == well);
  };
  return !missing_capability(member(step.source, "when"), stage_.driver.hello().capabilities).empty() ||
         !went("if_ok", true) || !went("if_failed", false);
}

bool StepPlayer::has_time(std::chrono::steady_clock::time_point deadline) const {
  return stage_.now() < deadline && std::chrono::steady_clock::now() < cutoff_;
}

void StepPlayer::play(const Step& step) {
  // Even a skipped step has its place, so that "after" and "before" mean the same on every path.
  JsonObject event{{"event", "step"}, {"step", step.name}};
  if (step.verb == "server" && !is_skipped(step)) {
    event["command"] = compact(step.argument()).substr(0, 160);
  }
  stage_.application->note(std::move(event));
  if (is_skipped(step)) {
    return;
  }
  bool all_well = true;
  for (int64_t round = 1; round <= integer(step.source, "repeat", 1); ++round) {
    deadline_ = stage_.now() + stage_.scaled(integer(step.source, "within_ms", usual_limit_ms));
    cutoff_ = std::chrono::steady_clock::now() + time_cap(step);
    all_well = play_round(step, round) && all_well;
  }
  went_well_[step.name] = all_well;
}

bool StepPlayer::play_round(const Step& step, int64_t round) {
  if (step.verb == "server") {
    for (const auto& command : step.argument().as_object()) {
      for (const Json& arguments : command.value().as_array()) {
        if (command.key() == "advance" && stage_.clock_is_real) {
          stage_.pause(std::chrono::milliseconds(integer(arguments, "ms")));
        } else {
          stage_.cluster->command(command.key(), with_round(arguments, round));
        }
      }
    }
  } else if (step.verb == "quiet_ms") {
    stage_.pause(std::chrono::milliseconds(as_integer(step.argument())));
  } else if (step.verb == "unblock") {
    stage_.application->unblock(step.client);
  } else if (step.verb == "wait") {
    return wait_for_records(step);
  } else if (step.verb == "join") {
    const auto went_badly = [&](int64_t call_seq) { return !accept(step, await_result(step, call_seq)); };
    return std::ranges::count_if(in_background_[text(step.source, "join")], went_badly) == 0;
  } else if (step.verb == "start") {
    return step.kind.starts_with("lite") && !flag(step.source, "background")
               ? start_lite_consumer(step)
               : make_call(step, start_arguments(step, *stage_.cluster, stage_.time_scale));
  } else if (step.verb == "ack" || step.verb == "change_invisible" || step.verb == "reply") {
    return act_on_received(step);
  } else if (step.verb == "recall") {
    const Json& sent = last_results_[text(step.source, "recall")];
    return has(sent, "recall_handle")
               ? make_call(step, {{"topic", step.topic}, {"recall_handle", member(sent, "recall_handle")}})
               : give_up(step, "the send's result has a recall handle", "it has none");
  } else if (step.verb == "receive" && integer(step.argument(), "count", 1) > 0) {
    return receive_messages(step, round);
  } else {
    return make_call(step, call_arguments(step, round, *stage_.cluster));
  }
  return true;
}

bool StepPlayer::wait_for_records(const Step& step) {
  const auto wanted = static_cast<size_t>(integer(step.source, "count", 1));
  const auto count = [&] { return step.awaited.select(stage_.evidence).size(); };
  return stage_.wait_until(
             deadline_, [&] { return count() >= wanted; }, cutoff_) ||
         give_up(step, fmt::format("{} of the {} {}", wanted, step.awaited.description(), limit_in_words(step)),
                 fmt::format("there were {}", count()));
}

// An application polls again after an error, and some clients report an empty poll as one.
bool StepPlayer::receive_messages(const Step& step, int64_t round) {
  const int64_t wanted = integer(step.argument(), "count", 1);
  const auto polling_ends = deadline_;
  int64_t count = 0;
  std::string last_error;
  while (count < wanted && has_time(polling_ends)) {
    deadline_ = stage_.now() + stage_.scaled(usual_limit_ms);
    const Json result =
        await_result(step, stage_.application->call(step, call_arguments(step, round, *stage_.cluster)));
    count += std::ranges::count_if(items(result, "messages"),
                                   [&](const Json& message) { return step.messages.matches(message); });
    if (!flag(result, "ok")) {
      last_error = "; " + summarize_record(result);
    }
    if (items(result, "messages").empty()) {
      stage_.pause(retry_pause / 4);
    }
  }
  const std::string which = step.messages.empty() ? "" : " with " + compact(step.messages.source());
  return count >= wanted || give_up(step,
                                    fmt::format("the application receives {}{} {}", counted(wanted, "message"), which,
                                                limit_in_words(step)),
                                    fmt::format("it got {}{}", count, last_error));
}

bool StepPlayer::act_on_received(const Step& step) {
  const std::vector<Json> messages = received_by(step, stage_.evidence);
  if (messages.empty()) {
    return give_up(step, "the application has received a message with " + compact(step.argument()), "it has none");
  }
  bool all_well = true;
  for (const Json& message : messages) {
    JsonObject arguments{{"ref", member(message, "ref")}};
    if (step.verb == "reply") {
      arguments["body_base64"] = to_base64("re: " + text(message, "body"));
    } else if (step.verb == "change_invisible") {
      arguments["invisible_ms"] = member(step.source, "invisible_ms");
    }
    all_well = make_call(step, arguments,
                         {{"message_id", member(message, "message_id")}, {"body", member(message, "body")}}) &&
               all_well;
  }
  return all_well;
}

bool StepPlayer::make_call(const Step& step, const JsonObject& arguments, const JsonObject& facts) {
  const auto retrying_ends = deadline_;
  const auto allowed = stage_.scaled(integer(step.source, "within_ms", usual_limit_ms));
  while (true) {
    deadline_ = stage_.now() + allowed;
    const int64_t call_seq = stage_.application->call(step, arguments, facts);
    if (flag(step.source, "background")) {
      in_background_[step.name].push_back(call_seq);
      return true;
    }
    const Json result = await_result(step, call_seq);
    if (flag(result, "ok") || !flag(step.source, "retry") || !has_time(retrying_ends)) {
      return accept(step, result);
    }
    stage_.pause(retry_pause);
  }
}

Json StepPlayer::await_result(const Step& step, int64_t call_seq) {
  Json result;
  const auto has_come = [&] {
    for (const Json& event : std::views::reverse(stage_.evidence.events)) {
      if (seq_of(event) < call_seq) {
        break;
      }
      if (is(event, "event", "result") && integer(event, "call_seq") == call_seq) {
        result = event;
      }
    }
    return !result.is_null();
  };
  if (!stage_.wait_until(deadline_, has_come)) {
    stage_.driver.check_alive(stage_.scaled(liveness_limit_ms));
    stage_.pause({});
    throw StepFailed{fmt::format("the call returns or fails {}", limit_in_words(step)), "it hung"};
  }
  return last_results_[text(result, "step")] = result;
}

bool StepPlayer::accept(const Step& step, const Json& result) {
  if (!flag(result, "ok") && !flag(step.source, "may_fail")) {
    throw StepFailed{text(result, "call") + " succeeds", summarize_record(result), seq_of(result)};
  }
  return flag(result, "ok");
}

bool StepPlayer::give_up(const Step& step, const std::string& expected, const std::string& saw) {
  if (flag(step.source, "may_fail")) {
    return false;
  }
  stage_.driver.check_alive(stage_.scaled(liveness_limit_ms));
  stage_.pause({});
  throw StepFailed{expected, saw};
}

// A lite push consumer that gets its assignment before start has returned may never poll. A scenario that wants that
// race forces it with a start in the background; the others must not meet it by chance.
bool StepPlayer::start_lite_consumer(const Step& step) {
  constexpr std::string_view rule = "until-started";
  const JsonObject delay{{"delay_ms", std::chrono::milliseconds(stage_.scaled(5000)).count()}};
  stage_.cluster->command("fault", JsonObject{{"id", rule}, {"on", "assignment"}, {"do", delay}});
  const bool started = make_call(step, start_arguments(step, *stage_.cluster, stage_.time_scale));
  stage_.cluster->command("clear_faults", JsonObject{{"id", rule}});
  if (started) {
    settle_lite_start(step);
  }
  return started;
}

// Some lite consumers return from start before their first, empty sync or before their Settings. Either would race the
// scenario's first subscription and make its verdict a matter of chance.
void StepPlayer::settle_lite_start(const Step& step) {
  const int64_t call_seq = integer(last_results_[step.name], "call_seq");
  const auto answered = [&](std::string_view operation) {
    return std::ranges::any_of(stage_.evidence.exchanges, [&](const Json& exchange) {
      return seq_of(exchange) > call_seq && is(exchange, "op", operation) && !is(exchange, "outcome", "open");
    });
  };
  stage_.wait_until(stage_.now() + stage_.scaled(5000), [&] { return answered("settings"); });
  stage_.wait_until(stage_.now() + stage_.scaled(1500), [&] { return answered("sync_lite"); });
}

std::string StepPlayer::limit_in_words(const Step& step) const {
  const auto limit = std::min(stage_.scaled(integer(step.source, "within_ms", usual_limit_ms)), time_cap(step));
  return fmt::format("within {:g} s", std::chrono::duration<double>(limit).count());
}

}  // namespace rmqconform
