#include "fakes/wire/remoting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "fakes/wire/binary.hpp"
#include "fakes/wire/languages.hpp"

namespace rmqconform::wire {
namespace {

constexpr int32_t reply_bit = 1;
constexpr int32_t oneway_bit = 2;
constexpr uint32_t header_size_bits = 24;
constexpr size_t other_language = 7;

// The keys of a send are single letters, which a call to memcmp would take most of the time to tell apart.
bool is_same_key(std::string_view left, std::string_view right) {
  return left.size() == right.size() && (left.empty() || left[0] == right[0]) && left == right;
}

int32_t flags_of(const Frame& frame) {
  return (frame.is_reply ? reply_bit : 0) | (frame.oneway ? oneway_bit : 0);
}

void set_flags(Frame& frame, int64_t flags) {
  frame.is_reply = (flags & reply_bit) != 0;
  frame.oneway = (flags & oneway_bit) != 0;
}

void read_json_header(Frame& frame, std::string_view source) {
  // Left uninitialised: this runs for every request.
  std::array<unsigned char, 4096> values;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::array<unsigned char, 2048> stack;   // NOLINT(cppcoreguidelines-pro-type-member-init)
  boost::json::monotonic_resource memory(values.data(), values.size());
  boost::json::parser parser({}, {.allow_invalid_utf8 = true}, stack.data(), stack.size());
  parser.reset(&memory);
  boost::json::error_code error;
  parser.write(source, error);
  if (error) {
    throw DecodeError("the header is not JSON: " + error.message());
  }
  const Json header = parser.release();
  if (!member(header, "code").is_int64()) {
    throw DecodeError("the header has no code");
  }
  frame.code = static_cast<int32_t>(integer(header, "code"));
  frame.opaque = static_cast<int32_t>(integer(header, "opaque"));
  frame.version = static_cast<int32_t>(integer(header, "version"));
  frame.language = as_text(member(header, "language"), "JAVA");
  frame.remark = as_text(member(header, "remark"));
  set_flags(frame, integer(header, "flag"));
  const JsonObject& fields = members(header, "extFields");
  frame.fields.reserve(fields.size());
  for (const auto& field : fields) {
    if (field.value().is_string()) {
      frame.fields.emplace_back(std::string_view(field.key()), as_text(field.value()));
    } else if (!field.value().is_null()) {
      frame.fields.emplace_back(std::string_view(field.key()), compact(field.value()));
    }
  }
}

void read_binary_header(Frame& frame, std::string_view source) {
  Reader header(source);
  frame.code = header.read<int16_t>();
  const size_t language = header.read<uint8_t>();
  frame.language = languages.at(language < languages.size() ? language : other_language);
  frame.version = header.read<int16_t>();
  frame.opaque = header.read<int32_t>();
  set_flags(frame, header.read<int32_t>());
  frame.remark = header.take_sized<uint32_t>();
  for (Reader fields(header.take_sized<uint32_t>()); !fields.done();) {
    const std::string_view key = fields.take_sized<uint16_t>();
    frame.fields.emplace_back(key, fields.take_sized<uint32_t>());
  }
}

// In the real server's key order.
void write_json_header(std::string& out, const Frame& frame) {
  const auto add_number = [&](std::string_view key, int32_t value) {
    const fmt::format_int digits(value);
    out.append(key).append(digits.data(), digits.size());
  };
  add_number("{\"code\":", frame.code);
  std::string_view separator = ",\"extFields\":{";
  for (const auto& [key, value] : frame.fields) {
    out += std::exchange(separator, ",");
    append_json_string(out, key);
    out += ':';
    append_json_string(out, value);
  }
  add_number(frame.fields.empty() ? ",\"flag\":" : "},\"flag\":", flags_of(frame));
  out += ",\"language\":";
  append_json_string(out, frame.language);
  add_number(",\"opaque\":", frame.opaque);
  if (!frame.remark.empty()) {
    out += ",\"remark\":";
    append_json_string(out, frame.remark);
  }
  add_number(R"(,"serializeTypeCurrentRPC":"JSON","version":)", frame.version);
  out += '}';
}

void write_binary_header(std::string& out, const Frame& frame) {
  const auto* language = std::ranges::find(languages, frame.language);
  append(out, static_cast<int16_t>(frame.code));
  append(out, static_cast<uint8_t>(language == languages.end() ? other_language : language - languages.begin()));
  append(out, static_cast<int16_t>(frame.version));
  append(out, frame.opaque);
  append(out, flags_of(frame));
  append_sized<uint32_t>(out, frame.remark);
  std::string fields;
  for (const auto& [key, value] : frame.fields) {
    append_sized<uint16_t>(fields, key);
    append_sized<uint32_t>(fields, value);
  }
  append_sized<uint32_t>(out, fields);
}

}  // namespace

const std::string* Frame::find(std::string_view key) const {
  const auto found = std::ranges::find_if(fields, [&](const auto& field) { return is_same_key(field.first, key); });
  return found == fields.end() ? nullptr : &found->second;
}

std::string_view Frame::get(std::string_view key) const {
  const std::string* value = find(key);
  return value == nullptr ? std::string_view() : *value;
}

int64_t Frame::number(std::string_view key, int64_t fallback) const {
  return to_integer(get(key)).value_or(fallback);
}

Frame& Frame::set(std::string_view key, std::string_view value) {
  const auto found = std::ranges::find_if(fields, [&](const auto& field) { return field.first == key; });
  if (found == fields.end()) {
    constexpr size_t usual_count = 8;
    std::pair<std::string, std::string> field(key, value);
    fields.reserve(usual_count);
    fields.push_back(std::move(field));
  } else {
    found->second = value;
  }
  return *this;
}

Frame& Frame::set(std::string_view key, int64_t value) {
  const fmt::format_int digits(value);
  return set(key, std::string_view(digits.data(), digits.size()));
}

void Frame::erase(std::string_view key) {
  std::erase_if(fields, [&](const auto& field) { return field.first == key; });
}

Frame reply_to(const Frame& request, int32_t code, std::string remark) {
  return {.code = code, .opaque = request.opaque, .is_reply = true, .remark = std::move(remark)};
}

Frame as_sent_by(ServerVersion server, HeaderCodec request_codec, Frame reply) {
  reply.version = header_version_of(server);
  reply.codec = server == ServerVersion::v4_9 ? request_codec : HeaderCodec::json;
  return reply;
}

std::optional<size_t> frame_size(std::string_view bytes) {
  if (bytes.size() < sizeof(uint32_t)) {
    return std::nullopt;
  }
  const size_t size = sizeof(uint32_t) + Reader(bytes).read<uint32_t>();
  if (size < 2 * sizeof(uint32_t) || size > max_frame_bytes) {
    throw DecodeError(fmt::format("a frame cannot be {} bytes long; the limit is {}", size, max_frame_bytes));
  }
  return size;
}

Frame decode_frame(const Bytes& bytes) {
  Reader reader(Reader(bytes.view()).take_sized<uint32_t>());
  const auto codec_and_size = reader.read<uint32_t>();
  const uint32_t codec = codec_and_size >> header_size_bits;
  if (codec > 1) {
    throw DecodeError(fmt::format("unknown header codec {}", codec));
  }
  Frame frame{.codec = static_cast<HeaderCodec>(codec)};
  const std::string_view header = reader.take(codec_and_size & ((1U << header_size_bits) - 1));
  (frame.codec == HeaderCodec::json ? read_json_header : read_binary_header)(frame, header);
  frame.body = bytes.share(reader.rest());
  return frame;
}

std::string encode_frame_start(const Frame& frame) {
  constexpr size_t prefix_size = 2 * sizeof(uint32_t);
  constexpr size_t usual_header_size = 320;
  std::string out;
  out.reserve(usual_header_size + frame.body.size());
  out.resize(prefix_size);
  (frame.codec == HeaderCodec::json ? write_json_header : write_binary_header)(out, frame);
  const auto header_size = static_cast<uint32_t>(out.size() - prefix_size);
  out += frame.body.view();
  overwrite(out, 0, static_cast<uint32_t>(out.size() + total_size(frame.more_body) - sizeof(uint32_t)));
  overwrite(out, sizeof(uint32_t), static_cast<uint32_t>(frame.codec) << header_size_bits | header_size);
  return out;
}

std::string encode_frame(const Frame& frame) {
  return joined(encode_frame_start(frame), frame.more_body);
}

}  // namespace rmqconform::wire
