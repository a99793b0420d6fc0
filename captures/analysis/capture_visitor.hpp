#pragma once

#include "captures/analysis/redactor.hpp"
#include "captures/decoding/reader.hpp"

namespace rmqconform::captures {

// A capture's files, or anything else that gives what read_capture() gives.
using CaptureSource = std::function<ReadSummary(const ReadOptions&, const ExchangeSink&)>;
CaptureSource files_source(std::vector<std::filesystem::path> files);

// Takes a capture's contents. All calls come from one thread at a time.
class CaptureVisitor {
 public:
  virtual ~CaptureVisitor() = default;
  virtual void begin(int64_t /*capture_start_us*/) {}
  // `fields` is what describe() gave. It and every plain copy of its parts last only for the call.
  virtual void add(const Exchange& exchange, Json& fields) = 0;
  virtual void add_connection(const ConnectionEnd& ended) = 0;
};

// Reads on this thread, and describes and visits on another. `redactor` learns the capture's clients and their hosts,
// so that its stand-ins are those that ReadOptions::client takes.
ReadSummary visit_capture(const CaptureSource& source, ReadOptions options, Redactor& redactor,
                          CaptureVisitor& visitor);

}  // namespace rmqconform::captures
