#pragma once

#include <set>

#include "captures/analysis/capture_visitor.hpp"
#include "reports/report.hpp"

namespace rmqconform::import {

struct JudgedCapture {
  captures::ReadSummary summary;  // Its clients are redacted.
  uint64_t chosen = 0;            // Exchanges of the client and the time that were asked for.
};

// Adds the result of `capture check` to `report`, with its clients and its warnings, in bounded memory. All of it has
// been through `redactor`.
JudgedCapture judge_capture(const captures::CaptureSource& source, const captures::ReadOptions& options,
                            captures::Redactor& redactor, Report& report);

// The `seq` of some exchanges that break a check that holds for every client.
std::set<uint64_t> blamed_exchanges(const std::vector<Json>& exchanges);

}  // namespace rmqconform::import
