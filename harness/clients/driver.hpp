#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/json.hpp"
#include "harness/clients/driver_build.hpp"
#include "harness/clients/lag_meter.hpp"
#include "harness/clients/line_link.hpp"
#include "harness/process/child.hpp"
#include "harness/process/scratch.hpp"

namespace rmqconform {

struct Hello {
  std::string client;
  std::string version;
  std::vector<std::string> capabilities;
};

// Why a driver is no longer usable.
struct Breakdown {
  std::string cause;
  bool broke_protocol = false;  // The driver's own fault, where a crash or hang may be its client's.
};

// One running driver process; docs/drivers.md has the protocol. Safe from any thread. Handlers run on its reader.
class Driver {
 public:
  using Handler = std::function<void(const Json&)>;

  // Returns once it has greeted. Throws a UserError with its output if it does not.
  Driver(const DriverProgram& program, const std::string& authority_pem, std::chrono::milliseconds patience);
  ~Driver();
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  const Hello& hello() const { return hello_; }
  // A name for a new client object, whose callbacks go to `on_callback`.
  std::string add_client(Handler on_callback);
  // `on_answer` gets every answer to the call, even a second.
  void call(JsonObject request, Handler on_answer);
  void answer(int64_t callback, JsonObject outcome);

  // Pings the process when that is due, so the meter is current only while somebody keeps asking.
  const LagMeter& lag_meter();
  // Asks whether the process still answers at all, and ends it as hung if not.
  void check_alive(std::chrono::milliseconds patience);
  std::optional<Breakdown> breakdown() const;
  std::string output(size_t bytes = std::string::npos) const { return child_->output(bytes); }

 private:
  void greet(std::chrono::milliseconds patience);
  void read_lines();
  void dispatch(const Json& line);
  void write_lines();
  void send(const Json& line);
  void ping(Handler on_answer);
  void break_down(Breakdown breakdown);
  void stop();

  ScratchFolder home_;
  LineLink link_;
  std::unique_ptr<Child> child_;
  Hello hello_;
  LagMeter lag_meter_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool greeted_ = false;
  std::optional<Breakdown> breakdown_;
  std::map<int64_t, Handler> calls_;
  std::map<std::string, Handler> clients_;
  uint64_t lines_read_ = 0;
  std::string outgoing_;
  std::thread reader_;
  std::thread writer_;
};

}  // namespace rmqconform
