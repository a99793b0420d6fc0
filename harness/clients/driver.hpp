#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "harness/clients/lag_meter.hpp"
#include "harness/process/usage.hpp"

namespace rmqconform {

struct Hello {
  std::string client;
  std::string version;
  std::vector<std::string> capabilities;
};

struct CallAnswer {
  enum class Kind : uint8_t { result, error, unsupported, driver_error };

  Kind kind = Kind::result;
  JsonObject result;
  std::string message;  // Of the other kinds.
  Json error_type;
  Json error_code;
};

// The client has called the application. A `driver_error` says that the driver's own code failed there.
struct Callback {
  enum class Kind : uint8_t { consume, execute, check, sent, driver_error };

  Kind kind = Kind::consume;
  int64_t id = 0;
  JsonArray messages;
  std::string message;
};

// Why a driver is no longer usable.
struct Breakdown {
  std::string cause;
  bool is_drivers_fault = false;  // Otherwise it died or froze, which may be its client's fault.
};

// A driver as the runner uses it; docs/drivers.md has the protocol. Safe from any thread. Handlers run on a thread of
// the driver's own, and live as long as it does.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual const Hello& hello() const = 0;
  // A name for a new client object, whose callbacks go to `on_callback`.
  virtual std::string add_client(std::function<void(const Callback&)> on_callback) = 0;
  // `on_answer` gets every answer to the call, even a second.
  virtual void call(JsonObject request, std::function<void(const CallAnswer&)> on_answer) = 0;
  virtual void answer(int64_t callback, JsonObject outcome) = 0;

  // Pings the process if that is due. The meter is current only while somebody keeps calling this.
  virtual void measure_lag() = 0;
  virtual const LagMeter& lag_meter() const = 0;
  // Asks whether the process still answers at all, and ends it as frozen if not.
  virtual void check_alive(std::chrono::milliseconds patience) = 0;
  virtual std::optional<Breakdown> breakdown() const = 0;
  virtual std::string output(size_t most_bytes) const = 0;

  // Nothing if the driver has not said which process it is.
  virtual std::optional<ProcessUsage> usage() const = 0;
  // Makes the call `exit`. From then on the end of the process is no breakdown.
  virtual void ask_to_exit() = 0;
  virtual std::optional<int> exit_status() = 0;
  // As SIGKILL does. That is a breakdown.
  virtual void kill() = 0;
};

}  // namespace rmqconform
