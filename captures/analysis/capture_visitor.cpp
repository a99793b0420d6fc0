#include "captures/analysis/capture_visitor.hpp"

#include <boost/json/monotonic_resource.hpp>

#include "captures/decoding/background_sink.hpp"
#include "fakes/journal/fields.hpp"

namespace rmqconform::captures {

CaptureSource files_source(std::vector<std::filesystem::path> files) {
  return [files = std::move(files)](const ReadOptions& options, const ExchangeSink& sink) {
    return read_capture(files, options, sink);
  };
}

ReadSummary visit_capture(const CaptureSource& source, ReadOptions options, Redactor& redactor,
                          CaptureVisitor& visitor) {
  std::vector<unsigned char> scratch(size_t{64} << 10U);
  BackgroundSink background([&](const Exchange& exchange) {
    boost::json::monotonic_resource memory(scratch.data(), scratch.size());
    Json fields = describe(exchange, Detail::fields, &memory);
    // So that a broker has the same stand-in whatever part of the capture a command keeps.
    if (exchange.op == "route") {
      for (const Json& queue : items(fields, "queues")) {
        redactor.node(as_text(member(queue, "broker")));
      }
    }
    visitor.add(exchange, fields);
  });
  options.on_connection_end = [&](const ConnectionEnd& ended) {
    background.post([&visitor, ended] { visitor.add_connection(ended); });
  };
  options.on_start = [&](int64_t time_us) { background.post([&visitor, time_us] { visitor.begin(time_us); }); };
  options.on_stand_in = [&](const StandIn& stand_in) {
    background.post([&redactor, stand_in] { redactor.learn(stand_in); });
  };
  ReadSummary summary = source(options, [&](Exchange exchange) { background.add(std::move(exchange)); });
  background.finish();
  return summary;
}

}  // namespace rmqconform::captures
