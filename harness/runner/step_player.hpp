#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/runner/consumer_state.hpp"
#include "harness/runner/trial_context.hpp"

namespace rmqconform {

// Performs a scenario's steps, one after another. The steps that call a client are in step_calls.cpp, and those that
// measure in step_measures.cpp and step_settle.cpp.
class StepPlayer {
 public:
  explicit StepPlayer(TrialContext& context) : context_(context) {}

  // Adds the outcome of each step to the evidence, and returns whether all were played. Throws EarlyEnd.
  bool play_all(const std::vector<Step>& steps);

 private:
  using Clock = TrialContext::Clock;

  bool is_skipped(const Step& step);
  void play(const Step& step);
  void note_outcome(StepOutcome outcome);

  // One for each kind of step. Each returns whether the step went well, or throws StepFailed.
  bool perform(const Step& step, const PlainCall& call);
  bool perform(const Step& step, const StartClient& start);
  bool perform(const Step& step, const SendMessages& send);
  bool perform(const Step& step, const SendMany& send);
  bool perform(const Step& step, const ReceiveMessages& receive);
  bool perform(const Step& step, const ActOnReceived& action);
  bool perform(const Step& step, const EditHeldMessages& edit);
  bool perform(const Step& step, const RecallSent& recall);
  bool perform(const Step& step, const RunCommands& run);
  bool perform(const Step& step, const WaitFor& wait);
  bool perform(const Step& step, const StayQuiet& quiet);
  bool perform(const Step& step, const JoinStep& join);
  bool perform(const Step& step, const UnblockCallbacks& unblock);
  bool perform(const Step& step, const MeasureIdle& idle);
  bool perform(const Step& step, const EndProcess& end);
  bool perform(const Step& step, const Loop& loop);
  bool perform(const Step& step, const Settle& settle);

  int64_t begin_call(const Step& step, Application::Call call);
  bool make_call(const Step& step, const JsonObject& arguments, const JsonObject& facts = {});
  std::optional<Application::HeldCallback> await_held_callback(const Step& step);
  const EventRecord* result_of(int64_t call_seq) const;
  EventRecord await_result(const Step& step, int64_t call_seq);
  bool accept(const Step& step, const EventRecord& result);
  bool give_up(const Step& step, const std::string& expected, const std::string& saw);
  [[noreturn]] void fail_unless_frozen(const std::string& expected, const std::string& saw);
  std::vector<Json> received_by(const Step& step, const Pattern& which) const;
  void await_lite_consumers_first_requests(const Step& step);

  Usage sample_usage(const Step& step, bool collects);
  int64_t note_usage(const Step& step, JsonObject figures);
  void note_repair_for(const std::string& command, const Json& arguments);
  void stop_faults();
  void wake_consumers();
  std::vector<int64_t> confirm_received(const Step& step, const ConsumerState& consumer, const EventRecord& poll);
  bool keep_consumers_working(const Step& step, std::map<std::string, int64_t>& open_calls);

  bool has_time(Clock::time_point deadline) const;
  std::chrono::milliseconds limit_of(const Step& step) const;
  std::string limit_in_words(const Step& step) const;

  TrialContext& context_;
  Clock::time_point deadline_;
  // On the real clock, since a client's own timers stretch with neither the time scale nor its lag.
  Clock::time_point cutoff_;
  const Step* current_ = nullptr;
  int64_t round_ = 1;
  int64_t loop_round_ = 0;  // 0 outside a loop.
  int64_t loop_round_seq_ = 0;
  std::map<std::string, bool> went_well_;
  std::map<std::string, std::vector<int64_t>> in_background_;
  std::map<std::string, Json> last_results_;
  ConsumerStates consumers_;
  std::vector<std::pair<std::string, Json>> repairs_;  // The commands by which `settle` takes others back.
};

}  // namespace rmqconform
