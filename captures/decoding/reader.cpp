#include "captures/decoding/reader.hpp"

#include <algorithm>

#include "captures/decoding/protocol_decoder.hpp"
#include "captures/packets/packet_files.hpp"

namespace rmqconform::captures {
namespace {

void read_into(ReadSummary& summary, const PacketSource& packets, const ReadOptions& options,
               const ExchangeSink& sink) {
  SegmentQueue segments(packets, summary.skipped);
  ExchangeTracker tracker(segments, options, sink, summary);
  const auto on_end = [&](const TcpLifetime& tcp) {
    if (!options.on_connection_end) {
      return;
    }
    const std::array ends = {tcp.flow.from.address(), tcp.flow.to.address()};
    const Side client = !tcp.from_start && tracker.names().is_server(ends[0]) ? 1 : 0;
    const Sender ender = tcp.ended_by == client ? Sender::client : Sender::server;
    options.on_connection_end({ends.at(client), ends.at(1 - client), tcp.from_start, tcp.accepted, tcp.carried_data,
                               tcp.ended_by ? std::optional(ender) : std::nullopt, tcp.start_us, tcp.end_us});
  };
  reassemble(
      segments, [&](const Flow& flow, bool from_start) { return make_frame_splitter(flow, from_start, tracker); },
      on_end, summary.skipped);
  tracker.flush();
  summary.packets = segments.packets();
  summary.start_us = segments.start_us();
  summary.end_us = segments.end_us();
}

}  // namespace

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
