#include "harness/runner/processes.hpp"

#include "harness/scenario/step.hpp"

namespace rmqconform {

TrialProcesses::TrialProcesses(Setup setup) : setup_(std::move(setup)) {
  running_.emplace(main_process, setup_.main);
  if (setup_.peer) {
    running_.emplace(peer_process, setup_.peer);
  }
}

std::string TrialProcesses::key_of(const std::string& name) const {
  return name == peer_process && !setup_.peer ? std::string(main_process) : name;
}

Driver& TrialProcesses::named(const std::string& name) {
  const auto found = running_.find(key_of(name));
  return *(found != running_.end() ? found : running_.emplace(key_of(name), setup_.start_another()).first)->second;
}

std::shared_ptr<Driver> TrialProcesses::retire(const std::string& name) {
  named(name);
  return retired_.emplace_back(running_.extract(key_of(name)).mapped());
}

std::vector<Driver*> TrialProcesses::running() const {
  std::vector<Driver*> drivers;
  for (const auto& [name, driver] : running_) {
    drivers.push_back(driver.get());
  }
  return drivers;
}

std::optional<EarlyEnd> TrialProcesses::breakdown() const {
  using enum EarlyEnd::Cause;
  for (const auto& [name, driver] : running_) {
    const std::optional<Breakdown> found = driver->breakdown();
    if (!found) {
      continue;
    }
    if (driver == setup_.peer) {
      return EarlyEnd{our_fault, "the second client's driver stopped working: " + found->cause};
    }
    if (setup_.main_is_shared || found->is_drivers_fault) {
      return EarlyEnd{setup_.main_is_shared ? shared_crash : our_fault, "the driver stopped working: " + found->cause};
    }
    return EarlyEnd{crash, found->cause};
  }
  return std::nullopt;
}

std::string TrialProcesses::output(size_t most_bytes) const {
  std::string all;
  for (const auto& driver : retired_) {
    all += driver->output(most_bytes);
  }
  for (const Driver* driver : running()) {
    all += driver->output(most_bytes);
  }
  return all;
}

}  // namespace rmqconform
