#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "fakes/wire/grpc.hpp"

struct nghttp2_hd_inflater;
struct nghttp2_hd_deflater;

// HTTP/2 as a bystander sees it. A whole nghttp2 session would insist on taking part.
namespace rmqconform::captures::http2 {

constexpr std::string_view preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
constexpr size_t head_bytes = 9;
constexpr size_t usual_largest_payload = 16384;

enum class Type : uint8_t {
  data = 0,
  headers = 1,
  reset = 3,
  settings = 4,
  ping = 6,
  go_away,
  window_update,
  continuation
};

constexpr uint8_t end_stream = 1;
constexpr uint8_t end_headers = 4;
constexpr uint8_t padded = 8;
constexpr uint8_t priority = 32;

struct Head {
  size_t size = 0;  // Of the payload.
  Type type = Type::data;
  uint8_t flags = 0;
  uint32_t stream = 0;

  bool has(uint8_t flag) const { return (flags & flag) != 0; }
};

// Whether a gRPC peer would write such a frame in the ordinary course of things.
bool is_plausible(const Head& head);

// Both throw DecodeError.
Head read_head(std::string_view bytes);
std::string_view content_of(const Head& head, std::string_view payload);  // Without padding and priority.

void append_frame(std::string& out, Type type, uint8_t flags, uint32_t stream, std::string_view payload);

// One direction's header blocks, which refer to a table that earlier blocks built.
class HeaderReader {
 public:
  struct Block {
    wire::Metadata headers;
    bool complete = true;  // False if it referred to entries that the capture lacks.
  };

  Block read(std::string_view block);
  // The table has changed unseen, so that none of its entries can be trusted.
  void lose_table() { restart_ = true; }

 private:
  bool inflate(std::string_view block, Block& out);
  void start(size_t unknown_table_bytes);

  std::shared_ptr<nghttp2_hd_inflater> inflater_;
  bool restart_ = false;
  size_t table_bytes_ = 4096;
};

class HeaderWriter {
 public:
  HeaderWriter();
  std::string write(const wire::Metadata& headers);

 private:
  std::shared_ptr<nghttp2_hd_deflater> deflater_;
};

}  // namespace rmqconform::captures::http2
