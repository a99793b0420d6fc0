#include "captures/decoding/reader.hpp"

#include <algorithm>
#include <utility>

#include "captures/decoding/protocol_decoder.hpp"
#include "captures/packets/packet_files.hpp"

namespace rmqconform::captures {
namespace {

void read_into(ReadSummary& summary, const PacketSource& packets, const ReadOptions& options,
               const ExchangeSink& sink) {
  bool has_started = false;
  const PacketSource watched = [&] {
    const auto packet = packets();
    if (packet && !std::exchange(has_started, true)) {
      summary.start_us = packet->time_us;
      if (options.on_start) {
        options.on_start(summary.start_us);
      }
    }
    summary.end_us = std::max(summary.end_us, packet ? packet->time_us : 0);
    return packet;
  };
  SegmentQueue segments(watched, summary.skipped);
  ExchangeTracker tracker(segments, options, sink, summary);
  const auto on_end = [&](const TcpLifetime& tcp) {
    if (!options.on_connection_end) {
      return;
    }
    const std::array ends = {tcp.flow.from.address(), tcp.flow.to.address()};
    const Side client = !tcp.from_start && tracker.names().is_server(ends[0]) ? 1 : 0;
    const Sender ender = tcp.ended_by == client ? Sender::client : Sender::server;
    const auto in_ms = [](int64_t time_us) { return static_cast<double>(time_us) / 1000; };
    options.on_connection_end({ends.at(client), ends.at(1 - client), tcp.from_start, tcp.carried_data,
                               tcp.ended_by ? std::optional(ender) : std::nullopt, tcp.was_reset, in_ms(tcp.start_us),
                               tcp.accepted_us ? std::optional(in_ms(*tcp.accepted_us)) : std::nullopt,
                               in_ms(tcp.end_us)});
  };
  reassemble(
      segments, [&](const Flow& flow, bool from_start) { return make_frame_splitter(flow, from_start, tracker); },
      on_end, summary.skipped);
  tracker.flush();
  summary.packets = segments.packets();
}

}  // namespace

bool ReadSummary::has_gaps() const {
  const auto gaps = {Skip::missing_bytes, Skip::snapped_bytes, Skip::forgotten_requests, Skip::unknown_calls,
                     Skip::forgotten_connections};
  return std::ranges::any_of(gaps, [&](Skip gap) { return skipped.count(gap) > 0; });
}

ReadSummary read_packets(const PacketSource& packets, const ReadOptions& options, const ExchangeSink& sink) {
  ReadSummary summary;
  read_into(summary, packets, options, sink);
  return summary;
}

ReadSummary read_capture(const std::vector<std::filesystem::path>& files, const ReadOptions& options,
                         const ExchangeSink& sink) {
  ReadSummary summary;
  read_into(summary, open_packet_files(files, summary.skipped), options, sink);
  return summary;
}

Capture load_capture(const std::vector<std::filesystem::path>& files, const ReadOptions& options) {
  Capture capture;
  capture.summary =
      read_capture(files, options, [&](Exchange found) { capture.exchanges.push_back(std::move(found)); });
  std::ranges::sort(capture.exchanges, {}, &Exchange::seq);
  return capture;
}

}  // namespace rmqconform::captures
