#pragma once

#include <vector>

#include "fakes/account/account_report.hpp"
#include "reports/report.hpp"

// The message account in the terms of a report. To redact it, change `node`, `broker` and the ids in `account` first.
namespace rmqconform {

// A proven finding fails its check, and any other warns.
std::vector<CheckResult> account_checks(const account::Report& account);
MessageTotals account_totals(const account::Report& account);

}  // namespace rmqconform
