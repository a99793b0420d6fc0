#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "harness/clients/driver.hpp"
#include "harness/clients/driver_build.hpp"
#include "harness/clients/line_link.hpp"
#include "harness/process/child.hpp"
#include "harness/process/scratch.hpp"

namespace rmqconform {

// A driver that runs as a child process.
class DriverProcess final : public Driver {
 public:
  // Returns once it has sent hello. Throws a UserError with its output if it does not. Processes may share a `home`.
  DriverProcess(DriverProgram program, std::shared_ptr<ScratchFolder> home, const std::string& authority_pem,
                std::chrono::milliseconds patience);
  ~DriverProcess() override;
  DriverProcess(const DriverProcess&) = delete;
  DriverProcess& operator=(const DriverProcess&) = delete;

  const Hello& hello() const override { return hello_; }
  std::string add_client(std::function<void(const Callback&)> on_callback) override;
  void call(JsonObject request, std::function<void(const CallAnswer&)> on_answer) override;
  void answer(int64_t callback, JsonObject outcome) override;
  void measure_lag() override;
  const LagMeter& lag_meter() const override { return lag_meter_; }
  void check_alive(std::chrono::milliseconds patience) override;
  std::optional<Breakdown> breakdown() const override;
  std::string output(size_t most_bytes) const override { return child_->output(most_bytes); }
  std::optional<ProcessUsage> usage() const override;
  void ask_to_exit() override;
  std::optional<int> exit_status() override { return child_->wait_for({}); }
  void kill() override { break_down({"it was killed"}); }

 private:
  void greet(std::chrono::milliseconds patience);
  void read_lines();
  void dispatch(const Json& line);
  void write_lines();
  void send(const Json& line);
  void break_down(Breakdown breakdown);
  void stop();

  DriverProgram program_;
  std::shared_ptr<ScratchFolder> home_;
  LineLink link_;
  std::unique_ptr<Child> child_;
  Hello hello_;
  pid_t pid_ = 0;
  LagMeter lag_meter_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool greeted_ = false;
  bool is_exiting_ = false;
  std::optional<Breakdown> breakdown_;
  int64_t last_id_ = 0;
  std::map<int64_t, std::function<void(const CallAnswer&)>> calls_;
  std::map<std::string, std::function<void(const Callback&)>> clients_;
  uint64_t lines_read_ = 0;
  std::string outgoing_;
  std::thread reader_;
  std::thread writer_;
};

}  // namespace rmqconform
