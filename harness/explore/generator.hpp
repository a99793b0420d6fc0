#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/explore/known_causes.hpp"
#include "harness/explore/process_tests.hpp"

namespace rmqconform::explore {

// Makes an endless sequence of scenarios. They depend only on the seed, the capabilities and the known failures.
class Generator {
 public:
  enum class Stream : uint8_t {
    histories,
    light_process_tests,
    heavy_process_tests,  // Each keeps a core busy.
  };

  Generator(Stream stream, uint64_t seed, std::vector<std::string> capabilities, const KnownCauses& known);

  // Nothing if the client can run no scenario of this stream.
  std::optional<Scenario> next();
  // Whether a family of process tests has yet to get its first.
  bool is_in_first_pass() const { return count_ < first_pass_; }
  // How many process tests have come since each family had its first.
  size_t tests_after_first_pass() const { return count_ - std::min(count_, first_pass_); }

 private:
  struct PlannedTest {
    ProcessTest test;
    std::set<std::string> waived;
    std::set<std::string> known_leaks;
  };

  void plan_process_tests();
  Json write(const PlannedTest& planned);
  Scenario draw_history();

  Stream stream_;
  uint64_t seed_;
  std::vector<std::string> capabilities_;
  const KnownCauses& known_;
  Random random_;
  FaultGenerator faults_;
  std::vector<PlannedTest> tests_;
  size_t first_pass_ = 0;
  size_t count_ = 0;
};

}  // namespace rmqconform::explore
