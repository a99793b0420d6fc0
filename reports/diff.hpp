#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reports/report.hpp"

namespace rmqconform {

enum class ChangeKind : uint8_t {
  broke,
  new_failure,  // It was not judged before.
  no_longer_run,
  not_judged,
  new_warning,
  fixed,
  stale_entry,  // Of a known-failure list. It fails the run, but the client did not get worse.
  newly_run,
};

struct Change {
  ChangeKind kind;
  bool is_regression = false;
  std::string scenario;  // With its client, if there are several.
  std::string detail;
};

// Two reports of one client each are compared whatever their clients. Otherwise clients are paired by name.
std::vector<Change> diff_reports(const Report& before, const Report& after);
// 1 on a regression; else 2 if something could not be judged; else 0.
int exit_status(const std::vector<Change>& changes);
std::string diff_text(const std::vector<Change>& changes);

}  // namespace rmqconform
