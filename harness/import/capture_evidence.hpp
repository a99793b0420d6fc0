#pragma once

#include <functional>

#include "captures/decoding/reader.hpp"
#include "harness/checks/wire_verdict.hpp"
#include "harness/import/redactor.hpp"

namespace rmqconform::import {

enum class Purpose : uint8_t {
  check,   // Keeps what the wire checks read, and counts the rest.
  import,  // Also keeps every send and delivery.
};

struct CaptureEvidence {
  Evidence evidence;
  ClientCensus clients;
  captures::ReadSummary summary;
  uint64_t chosen = 0;  // Exchanges of the client that was asked for.
};

// Exchanges and their items, such as messages.
constexpr size_t most_kept_records = 300'000;

// Everything in the result has been through `redactor`. Throws UserError as soon as it would keep more than `limit`.
using CaptureSource = std::function<captures::ReadSummary(const captures::ExchangeSink&)>;
CaptureEvidence gather_evidence(const CaptureSource& source, Purpose purpose, Redactor& redactor,
                                size_t limit = most_kept_records);

// The result of `capture check`.
ScenarioResult judge_capture(const Evidence& evidence);

}  // namespace rmqconform::import
