#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.hpp"
#include "base/server_version.hpp"

namespace rmqconform::wire {

constexpr size_t max_frame_bytes = size_t{16} << 20U;  // The real server's cap.
constexpr int32_t server_version = header_version_of(ServerVersion::v5_5);

enum class HeaderCodec : uint8_t { json, binary };

// One remoting request or reply.
struct Frame {
  int32_t code = 0;
  int32_t opaque = 0;
  int32_t version = server_version;
  bool is_reply = false;
  bool oneway = false;
  HeaderCodec codec = HeaderCodec::json;
  std::string language = "JAVA";
  std::string remark;
  std::vector<std::pair<std::string, std::string>> fields;
  Bytes body;
  std::vector<Bytes> more_body;  // Written after `body`, so that a large message is copied only once. Never decoded.

  const std::string* find(std::string_view key) const;
  std::string_view get(std::string_view key) const;
  int64_t number(std::string_view key, int64_t fallback = 0) const;
  Frame& set(std::string_view key, std::string_view value);
  Frame& set(std::string_view key, int64_t value);
  void erase(std::string_view key);
};

Frame reply_to(const Frame& request, int32_t code = 0, std::string remark = {});

// Gives a reply that server's version, and the header codec that it uses for a request in `request_codec`.
Frame as_sent_by(ServerVersion server, HeaderCodec request_codec, Frame reply);

// The size of the frame that `bytes` starts with, its length prefix included, once four bytes are there. Throws
// DecodeError if no frame can have that size.
std::optional<size_t> frame_size(std::string_view bytes);
// The body shares the buffer of `bytes`, which is one whole frame. Throws DecodeError.
Frame decode_frame(const Bytes& bytes);
std::string encode_frame(const Frame& frame);
// The same bytes, up to where `more_body` begins.
std::string encode_frame_start(const Frame& frame);

}  // namespace rmqconform::wire
