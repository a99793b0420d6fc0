#include "captures/packets/file_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "fakes/wire/binary.hpp"

namespace rmqconform::captures {
namespace {

constexpr size_t largest_record = size_t{16} << 20U;
constexpr uint64_t microseconds_in_second = 1'000'000;

// Reads numbers in the byte order of the machine that wrote the file.
struct FileReader : wire::Reader {
  bool little_endian = false;

  template <class Integer>
  Integer number() {
    const auto value = read<Integer>();
    return little_endian ? boost::endian::endian_reverse(value) : value;
  }
};

std::string_view take_record(InputStream& input, size_t size) {
  if (size > largest_record) {
    throw DecodeError(fmt::format("a record claims to have {} bytes, so the file is corrupt", size));
  }
  const std::string_view record = input.take(size);
  if (record.size() < size) {
    throw DecodeError(fmt::format("truncated, with {} of the next {} bytes", record.size(), size));
  }
  return record;
}

// Limited, so that arithmetic on a damaged time cannot overflow.
int64_t time_us_of(uint64_t seconds, uint64_t microseconds) {
  constexpr uint64_t last_second = uint64_t{1} << 40U;
  return static_cast<int64_t>(std::min(seconds, last_second) * microseconds_in_second + microseconds);
}

class PcapReader {
 public:
  explicit PcapReader(std::shared_ptr<InputStream> input) : input_(std::move(input)) {}

  // Passes a file header, if one comes next. Files that were joined with `cat` have several.
  bool read_header() {
    constexpr size_t header_bytes = 24;
    constexpr uint32_t in_microseconds = 0xA1B2C3D4;
    constexpr uint32_t in_nanoseconds = 0xA1B23C4D;
    constexpr uint32_t with_longer_records = 0xA1B2CD34;
    const std::string_view start = input_->peek(6);
    FileReader header{wire::Reader(start), !start.starts_with('\xA1')};
    const auto magic = start.size() == 6 ? header.number<uint32_t>() : 0;
    if ((magic != in_microseconds && magic != in_nanoseconds && magic != with_longer_records) ||
        header.number<uint16_t>() != 2) {
      return false;
    }
    little_endian_ = header.little_endian;
    ticks_in_microsecond_ = magic == in_nanoseconds ? 1000 : 1;
    record_header_bytes_ = magic == with_longer_records ? 24 : 16;
    FileReader link{wire::Reader(take_record(*input_, header_bytes).substr(header_bytes - 4)), little_endian_};
    link_ = static_cast<LinkType>(link.number<uint32_t>() & UINT16_MAX);
    return true;
  }

  std::optional<Packet> operator()() {
    while (read_header()) {
    }
    if (input_->peek(1).empty()) {
      return std::nullopt;
    }
    FileReader header{wire::Reader(take_record(*input_, record_header_bytes_)), little_endian_};
    const auto seconds = header.number<uint32_t>();
    const auto ticks = header.number<uint32_t>();
    const auto kept = header.number<uint32_t>();
    const auto whole = header.number<uint32_t>();
    return Packet{time_us_of(seconds, ticks / ticks_in_microsecond_), link_, take_record(*input_, kept),
                  whole - std::min(whole, kept)};
  }

 private:
  std::shared_ptr<InputStream> input_;
  bool little_endian_ = false;
  uint32_t ticks_in_microsecond_ = 1;
  size_t record_header_bytes_ = 0;
  LinkType link_ = LinkType::ethernet;
};

constexpr std::string_view section_header_type = "\n\r\r\n";

class PcapngReader {
 public:
  explicit PcapngReader(std::shared_ptr<InputStream> input) : input_(std::move(input)) {}

  std::optional<Packet> operator()() {
    enum Type : uint8_t { interface = 1, obsolete_packet = 2, simple_packet = 3, enhanced_packet = 6 };
    while (!input_->peek(1).empty()) {
      auto [type, block] = read_block();
      if (type == interface) {
        add_interface(block);
      } else if (type == simple_packet) {
        return simple_packet_in(block);
      } else if (type == enhanced_packet) {
        return packet_in(interface_at(block.number<uint32_t>()), block);
      } else if (type == obsolete_packet) {
        const Interface& source = interface_at(block.number<uint16_t>());
        block.take(2);
        return packet_in(source, block);
      }
    }
    return std::nullopt;
  }

 private:
  struct Interface {
    LinkType link = LinkType::ethernet;
    uint32_t snap_length = 0;
    uint64_t ticks_in_second = microseconds_in_second;
    uint64_t offset_seconds = 0;
  };

  std::pair<uint32_t, FileReader> read_block() {
    constexpr size_t framing_bytes = 12;  // The type, and the length before and after the content.
    const std::string_view start = input_->peek(framing_bytes);
    if (start.size() < framing_bytes) {
      take_record(*input_, framing_bytes);
    }
    if (start.starts_with(section_header_type)) {
      little_endian_ = start[8] != '\x1A';
      interfaces_.clear();
    }
    FileReader head{wire::Reader(start), little_endian_};
    const auto type = head.number<uint32_t>();
    const auto size = head.number<uint32_t>();
    const std::string_view block = take_record(*input_, size);
    if (size < framing_bytes || block.substr(4, 4) != block.substr(size - 4)) {
      throw DecodeError("a block's two lengths differ, so the file is corrupt");
    }
    return {type, {wire::Reader(block.substr(8, size - framing_bytes)), little_endian_}};
  }

  void add_interface(FileReader& block) {
    enum Option : uint8_t { resolution = 9, offset = 14 };
    constexpr uint8_t binary = 0x80;
    constexpr size_t most_interfaces = 65536;
    constexpr double most_ticks = 1e19;
    Interface added{static_cast<LinkType>(block.number<uint16_t>())};
    block.take(2);
    added.snap_length = block.number<uint32_t>();
    while (!block.done()) {
      const auto option = block.number<uint16_t>();
      const size_t size = block.number<uint16_t>();
      FileReader value{wire::Reader(block.take((size + 3) / 4 * 4)), little_endian_};
      if (option == resolution) {
        const auto exponent = value.read<uint8_t>();
        const double ticks = std::pow(exponent >= binary ? 2.0 : 10.0, exponent % binary);
        added.ticks_in_second = static_cast<uint64_t>(std::min(ticks, most_ticks));
      } else if (option == offset) {
        added.offset_seconds = value.number<uint64_t>();
      }
    }
    if (interfaces_.size() == most_interfaces) {
      throw DecodeError("a section has more than 65536 interfaces");
    }
    interfaces_.push_back(added);
  }

  const Interface& interface_at(size_t index) const {
    if (index >= interfaces_.size()) {
      throw DecodeError(fmt::format("a packet is from interface {}, which the file does not describe", index));
    }
    return interfaces_[index];
  }

  Packet packet_in(const Interface& source, FileReader& block) {
    __extension__ using Wide = unsigned __int128;
    uint64_t ticks = uint64_t{block.number<uint32_t>()} << 32U;
    ticks |= block.number<uint32_t>();
    const auto kept = block.number<uint32_t>();
    const auto whole = block.number<uint32_t>();
    const Wide fraction = Wide{ticks % source.ticks_in_second} * microseconds_in_second / source.ticks_in_second;
    time_us_ = time_us_of(ticks / source.ticks_in_second + source.offset_seconds, static_cast<uint64_t>(fraction));
    return {time_us_, source.link, block.take(kept), whole - std::min(whole, kept)};
  }

  // It has no time of its own.
  Packet simple_packet_in(FileReader& block) const {
    const Interface& source = interface_at(0);
    const auto whole = block.number<uint32_t>();
    const std::string_view kept =
        block.rest().substr(0, source.snap_length == 0 ? whole : std::min(whole, source.snap_length));
    return {time_us_, source.link, kept, whole - kept.size()};
  }

  std::shared_ptr<InputStream> input_;
  bool little_endian_ = false;
  std::vector<Interface> interfaces_;
  int64_t time_us_ = 0;
};

std::string_view what_it_is_instead(InputStream& input) {
  constexpr size_t tar_mark_place = 257;
  constexpr auto known = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"\xFD\x37zXZ", "it is compressed with xz; pipe it through xzcat, and name the file -"},
      {"BZh", "it is compressed with bzip2; pipe it through bzcat, and name the file -"},
      {"PK\x03\x04", "it is a zip archive; unpack it first"},
      {"\x1F\x8B", "it is compressed twice; unpack it first"},
      {"\xFF\xFE", "it was saved as UTF-16 text, as PowerShell's > does; write it with tcpdump -w FILE"},
  });
  const std::string_view start = input.peek(2 * tar_mark_place);
  for (const auto& [mark, explanation] : known) {
    if (start.starts_with(mark)) {
      return explanation;
    }
  }
  if (start.find("ustar", tar_mark_place) == tar_mark_place) {
    return "it is a tar archive; unpack it first";
  }
  return start.empty() ? "it is empty" : "unknown file format; tcpdump writes a capture with -w FILE";
}

}  // namespace

PacketSource read_pcap_or_pcapng(const std::shared_ptr<InputStream>& input) {
  if (input->peek(section_header_type.size()) == section_header_type) {
    return PcapngReader(input);
  }
  PcapReader reader(input);
  if (!reader.read_header()) {
    throw DecodeError(std::string(what_it_is_instead(*input)));
  }
  return reader;
}

}  // namespace rmqconform::captures
