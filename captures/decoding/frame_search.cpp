#include "captures/decoding/frame_search.hpp"

#include <array>

#include "captures/decoding/http2.hpp"
#include "fakes/wire/binary.hpp"
#include "fakes/wire/remoting.hpp"

namespace rmqconform::captures {
namespace {

enum class Guess : uint8_t { no, maybe, yes };

Guess guess_remoting(std::string_view bytes) {
  constexpr size_t prefix_size = 8;
  constexpr size_t smallest_header = 10;
  constexpr size_t largest_header = size_t{1} << 17U;
  constexpr size_t fixed_binary_header = 21;
  constexpr size_t remark_place = 13;
  if (bytes.size() < prefix_size + 2) {
    return Guess::maybe;
  }
  wire::Reader reader(bytes);
  const size_t size = reader.read<uint32_t>();
  const auto codec_and_size = reader.read<uint32_t>();
  const uint32_t codec = codec_and_size >> 24U;
  const size_t header_size = codec_and_size & 0xFFFFFFU;
  if (codec > 1 || header_size < (codec == 0 ? smallest_header : fixed_binary_header) || header_size > largest_header ||
      header_size + 4 > size || (codec == 0 && !reader.rest().starts_with('{'))) {
    return Guess::no;
  }
  if (codec == 1 && reader.rest().size() >= remark_place &&
      wire::Reader(bytes.substr(prefix_size + remark_place - 4)).read<uint32_t>() > 3) {
    return Guess::no;  // Flags that do not exist.
  }
  if (reader.rest().size() < header_size) {
    return Guess::maybe;
  }
  const std::string_view header = reader.take(header_size);
  if (codec == 0) {
    return header.find("\"code\"") != std::string_view::npos && header.find("\"opaque\"") != std::string_view::npos
               ? Guess::yes
               : Guess::no;
  }
  const size_t remark_size = wire::Reader(header.substr(remark_place)).read<uint32_t>();
  const bool fits = remark_size <= header_size - fixed_binary_header &&
                    wire::Reader(header.substr(remark_place + 4 + remark_size)).read<uint32_t>() ==
                        header_size - fixed_binary_header - remark_size;
  return fits ? Guess::yes : Guess::no;
}

// Nine plausible bytes are common in binary data, so the frame must also end where the bytes do or another begins.
Guess guess_http2(std::string_view bytes) {
  if (bytes.size() < http2::head_bytes) {
    return Guess::maybe;
  }
  const http2::Head head = http2::read_head(bytes);
  const bool data = head.type == http2::Type::data;
  if (!is_plausible(head) || head.size > http2::usual_largest_payload ||
      (data && head.size <= wire::grpc_prefix_bytes) ||
      (head.type == http2::Type::settings && head.size == 0 && head.flags == 0)) {
    return Guess::no;
  }
  const std::string_view rest = bytes.substr(http2::head_bytes);
  if (data && rest.size() >= wire::grpc_prefix_bytes && (rest[0] != 0 || wire::grpc_message_size(rest) != head.size)) {
    return Guess::no;
  }
  if (rest.size() == head.size) {
    return Guess::yes;
  }
  if (rest.size() < head.size + http2::head_bytes) {
    return Guess::maybe;
  }
  return is_plausible(http2::read_head(rest.substr(head.size))) ? Guess::yes : Guess::no;
}

}  // namespace

FrameSearch find_frame(std::string_view bytes, std::optional<wire::Protocol> expected, bool last) {
  using wire::Protocol;
  // Frames of both protocols start with a length whose first byte is 0.
  for (size_t offset = bytes.find('\0'); offset != std::string_view::npos; offset = bytes.find('\0', offset + 1)) {
    const Guess remoting = expected == Protocol::grpc ? Guess::no : guess_remoting(bytes.substr(offset));
    const Guess grpc = expected == Protocol::remoting ? Guess::no : guess_http2(bytes.substr(offset));
    if (remoting == Guess::yes || grpc == Guess::yes) {
      return {offset, remoting == Guess::yes ? Protocol::remoting : Protocol::grpc};
    }
    if (!last && (remoting == Guess::maybe || grpc == Guess::maybe)) {
      return {offset};
    }
  }
  return {bytes.size()};
}

bool looks_like_tls(std::string_view segment) {
  constexpr uint8_t first_type = 20;
  constexpr uint8_t last_type = 23;
  constexpr size_t largest_record = 16384 + 2048;
  if (segment.size() < 5) {
    return false;
  }
  wire::Reader record(segment);
  const auto type = record.read<uint8_t>();
  const auto version = record.read<uint16_t>();
  return type >= first_type && type <= last_type && version >= 0x0301 && version <= 0x0303 &&
         record.read<uint16_t>() <= largest_record;
}

}  // namespace rmqconform::captures
