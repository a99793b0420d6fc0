#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "harness/checks/evidence.hpp"
#include "harness/clients/driver.hpp"

namespace rmqconform {

// The driver processes of one trial, by the names that its steps use.
class TrialProcesses {
 public:
  struct Setup {
    std::shared_ptr<Driver> main;
    bool main_is_shared = false;   // Other trials use it too.
    std::shared_ptr<Driver> peer;  // Always shared. Null if the peer is the main process.
    std::function<std::shared_ptr<Driver>()> start_another;
  };

  explicit TrialProcesses(Setup setup);

  // Starts it, if it has not started or was ended. Throws UserError.
  Driver& named(const std::string& name);
  // From now on its end is intended. The next step that names it gets a new process.
  std::shared_ptr<Driver> retire(const std::string& name);
  std::vector<Driver*> running() const;
  Driver& main() const { return *setup_.main; }
  bool main_is_shared() const { return setup_.main_is_shared; }

  // The first process that broke down without being asked to.
  std::optional<EarlyEnd> breakdown() const;
  std::string output(size_t most_bytes) const;

 private:
  std::string key_of(const std::string& name) const;

  Setup setup_;
  std::map<std::string, std::shared_ptr<Driver>> running_;
  std::vector<std::shared_ptr<Driver>> retired_;
};

}  // namespace rmqconform
