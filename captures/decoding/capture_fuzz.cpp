// TrackedConnection headers, reassembly, both protocols and the transcript. The input is a pcap file, whose records are
// cut out here because libpcap is not ours to test, and would stop at the first bad one.
#include <cstring>

#include "base/fuzzing.hpp"
#include "captures/analysis/transcript.hpp"
#include "captures/decoding/reader.hpp"
#include "fakes/journal/fields.hpp"

namespace rmqconform {
namespace {

struct FileHeader {
  uint32_t magic, version, zone, accuracy, snap_length, link_type;
};

struct RecordHeader {
  uint32_t seconds, microseconds, kept_bytes, whole_bytes;
};

template <class Header>
std::optional<Header> take_header(std::string_view& input) {
  Header header{};
  if (input.size() < sizeof header) {
    return std::nullopt;
  }
  std::memcpy(&header, input.data(), sizeof header);
  input.remove_prefix(sizeof header);
  return header;
}

}  // namespace

void fuzz(std::string_view input) {
  const auto link = static_cast<captures::LinkType>(take_header<FileHeader>(input).value_or(FileHeader()).link_type);
  std::vector<char> bytes;  // Exactly one packet, so that the sanitizer sees a read past its end.
  const captures::PacketSource packets = [&]() -> std::optional<captures::Packet> {
    const auto record = take_header<RecordHeader>(input);
    if (!record) {
      return std::nullopt;
    }
    const std::string_view kept = input.substr(0, record->kept_bytes);
    input.remove_prefix(kept.size());
    bytes = std::vector(kept.begin(), kept.end());
    return captures::Packet{.time_us = int64_t{record->seconds} * 1'000'000 + record->microseconds,
                            .link = link,
                            .bytes = {bytes.data(), bytes.size()},
                            .cut_bytes = std::max<size_t>(record->whole_bytes, kept.size()) - kept.size()};
  };
  captures::transcribe(captures::read_packets(
      packets, {}, [](const Exchange& exchange) { captures::transcribe(describe(exchange, Detail::raw)); }));
}

}  // namespace rmqconform
