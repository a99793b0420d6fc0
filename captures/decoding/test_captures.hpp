#pragma once

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "captures/decoding/reader.hpp"
#include "captures/packets/packet_files.hpp"
#include "captures/packets/segment_parser.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/wire/binary.hpp"

// Takes recordings apart and puts them together differently, for tests.
namespace rmqconform::captures::test {

inline std::filesystem::path recording(const std::string& name) {
  return "captures/recordings/" + name + ".pcap";
}

inline std::vector<std::filesystem::path> all_recordings() {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator("captures/recordings")) {
    if (entry.path().extension() == ".pcap") {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

struct TestSegment {
  Segment head;  // Without its payload.
  std::string payload;
};
using TestSegments = std::vector<TestSegment>;

inline TestSegments segments_of(const std::filesystem::path& file) {
  Skipped skipped;
  const PacketSource packets = open_packet_files({file}, skipped);
  SegmentParser parser(skipped);
  TestSegments pieces;
  while (const auto packet = packets()) {
    if (auto segment = parser.parse(*packet)) {
      std::string payload(std::exchange(segment->payload, {}));
      pieces.push_back({*segment, std::move(payload)});
    }
  }
  return pieces;
}

struct Wrapping {
  LinkType link = LinkType::raw_ip;
  std::string link_header_hex;
  bool ipv6 = false;
  size_t snap_length = SIZE_MAX;
};

inline std::string packet_of(const TestSegment& piece, const Wrapping& wrapping = {}) {
  const auto ip = [&](const Endpoint& end) {
    return std::string(reinterpret_cast<const char*>(end.ip.data()), sizeof end.ip).substr(wrapping.ipv6 ? 0 : 12);
  };
  const Flow& flow = piece.head.flow;
  std::string out = *from_hex(wrapping.link_header_hex + (wrapping.ipv6 ? "60000000" : "4500"));
  wire::append(out, static_cast<uint16_t>((wrapping.ipv6 ? 28 : 40) + piece.payload.size()));
  // IPv6 gets a hop-by-hop header to step over.
  out += *from_hex(wrapping.ipv6 ? "0040" : "0000400040060000") + ip(flow.from) + ip(flow.to);
  out += *from_hex(wrapping.ipv6 ? "0600000000000000" : "");
  wire::append(out, flow.from.port);
  wire::append(out, flow.to.port);
  wire::append(out, piece.head.seq);
  wire::append(out, piece.head.ack);
  wire::append(out, static_cast<uint16_t>(0x5000U | piece.head.flags));
  return out + std::string(6, '\0') + piece.payload;
}

inline Capture decode_segments(const TestSegments& pieces, const Wrapping& wrapping = {},
                               const ReadOptions& options = {}) {
  size_t next = 0;
  std::string bytes;
  const PacketSource packets = [&]() -> std::optional<Packet> {
    if (next == pieces.size()) {
      return std::nullopt;
    }
    bytes = packet_of(pieces[next], wrapping);
    const std::string_view kept = std::string_view(bytes).substr(0, wrapping.snap_length);
    return Packet{pieces[next++].head.time_us, wrapping.link, kept, bytes.size() - kept.size()};
  };
  Capture capture;
  capture.summary =
      read_packets(packets, options, [&](Exchange found) { capture.exchanges.push_back(std::move(found)); });
  std::ranges::sort(capture.exchanges, {}, &Exchange::seq);
  return capture;
}

// IP packets, each with its time.
using TestPackets = std::vector<std::pair<int64_t, std::string>>;

inline Capture decode_packets(const TestPackets& all) {
  size_t next = 0;
  const PacketSource packets = [&]() -> std::optional<Packet> {
    if (next == all.size()) {
      return std::nullopt;
    }
    const auto& [time_us, bytes] = all[next++];
    return Packet{time_us, LinkType::raw_ip, bytes};
  };
  Capture capture;
  capture.summary = read_packets(packets, {}, [&](Exchange found) { capture.exchanges.push_back(std::move(found)); });
  return capture;
}

// Each exchange's fields, without those that depend on when packets came, in an order that does not either.
inline std::vector<std::string> contents_of(const Capture& capture) {
  std::vector<std::string> contents;
  for (const Exchange& exchange : capture.exchanges) {
    Json fields = describe(exchange);
    for (const std::string_view key : {"seq", "reply_seq", "time_ms", "latency_ms", "connection"}) {
      fields.get_object()[key] = nullptr;
    }
    contents.push_back(compact(fields));
  }
  std::ranges::sort(contents);
  return contents;
}

inline std::vector<Json> described(const Capture& capture) {
  std::vector<Json> all;
  all.reserve(capture.exchanges.size());
  for (const Exchange& exchange : capture.exchanges) {
    all.push_back(describe(exchange));
  }
  return all;
}

// A file that is removed when the test ends.
class ScratchFile {
 public:
  explicit ScratchFile(std::string_view content) {
    static int made = 0;
    path_ =
        std::filesystem::temp_directory_path() / ("capture " + std::to_string(getpid()) + "-" + std::to_string(++made));
    std::ofstream(path_, std::ios::binary) << content;
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace rmqconform::captures::test
