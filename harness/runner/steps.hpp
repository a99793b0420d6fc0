#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/runner/stage.hpp"

namespace rmqconform {

// Performs a scenario's steps, one after another.
class StepPlayer {
 public:
  explicit StepPlayer(Stage& stage) : stage_(stage) {}

  // Throws StepFailed, and whatever Stage::wait_until does.
  void play(const Step& step);

 private:
  bool is_skipped(const Step& step) const;
  bool has_time(std::chrono::steady_clock::time_point deadline) const;
  // Each returns whether the step went well.
  bool play_round(const Step& step, int64_t round);
  bool wait_for_records(const Step& step);
  bool receive_messages(const Step& step, int64_t round);
  bool act_on_received(const Step& step);
  bool make_call(const Step& step, const JsonObject& arguments, const JsonObject& facts = {});

  Json await_result(const Step& step, int64_t call_seq);
  bool accept(const Step& step, const Json& result);
  bool give_up(const Step& step, const std::string& expected, const std::string& saw);
  bool start_lite_consumer(const Step& step);
  void settle_lite_start(const Step& step);
  std::string limit_in_words(const Step& step) const;

  Stage& stage_;
  std::chrono::steady_clock::time_point deadline_;
  // On the real clock, since a client's own timers stretch with neither the time scale nor its lag.
  std::chrono::steady_clock::time_point cutoff_;
  std::map<std::string, bool> went_well_;
  std::map<std::string, std::vector<int64_t>> in_background_;
  std::map<std::string, Json> last_results_;
};

}  // namespace rmqconform
