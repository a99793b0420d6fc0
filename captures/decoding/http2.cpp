#include "captures/decoding/http2.hpp"

#include <nghttp2/nghttp2.h>

#include <new>

#include "fakes/wire/binary.hpp"

namespace rmqconform::captures::http2 {
namespace {

constexpr size_t usual_table_bytes = 4096;
constexpr size_t largest_table_bytes = 65536;
constexpr size_t largest_header_list = size_t{1} << 17U;
constexpr size_t entry_overhead = 32;
constexpr std::string_view unknown_name = "?";

// A header block that sets the table's size and fills it with the smallest entries there are. They stand for those
// that we missed, and none is evicted sooner than the one that it stands for.
std::string filler_block(size_t table_bytes) {
  constexpr size_t size_prefix = 31;
  constexpr size_t more = 128;
  std::string block = "?";  // 0x3F: a size update, with the rest of its number to follow.
  size_t rest = table_bytes - size_prefix;
  for (; rest >= more; rest /= more) {
    block += static_cast<char>(rest % more + more);
  }
  block += static_cast<char>(rest);
  for (size_t filled = 0; filled < table_bytes; filled += entry_overhead + unknown_name.size()) {
    block.append("\x40\x01").append(unknown_name).append(1, '\0');
  }
  return block;
}

}  // namespace

Head read_head(std::string_view bytes) {
  constexpr uint32_t stream_mask = 0x7FFFFFFF;
  wire::Reader reader(bytes);
  const auto size_and_type = reader.read<uint32_t>();
  return {size_and_type >> 8U, static_cast<Type>(size_and_type), reader.read<uint8_t>(),
          reader.read<uint32_t>() & stream_mask};
}

bool is_plausible(const Head& head) {
  const bool on_call = head.stream % 2 == 1;
  const auto only = [&](unsigned flags) { return (head.flags & ~flags) == 0; };
  switch (head.type) {
    case Type::data:
      return on_call && only(end_stream | padded);
    case Type::headers:
      return on_call && head.size > 0 && head.has(end_headers) && only(end_stream | end_headers | padded | priority);
    case Type::reset:
      return on_call && head.size == 4 && only(0);
    case Type::settings:
      return head.stream == 0 && head.size % 6 == 0 && only(1);
    case Type::ping:
      return head.stream == 0 && head.size == 8 && only(1);
    case Type::go_away:
      return head.stream == 0 && head.size >= 8 && only(0);
    case Type::window_update:
      return head.size == 4 && only(0);
    default:
      return false;
  }
}

std::string_view content_of(const Head& head, std::string_view payload) {
  wire::Reader reader(payload);
  const size_t padding = head.type != Type::continuation && head.has(padded) ? reader.read<uint8_t>() : 0;
  reader.take(head.type == Type::headers && head.has(priority) ? 5 : 0);
  return reader.take(reader.rest().size() - padding);
}

void append_frame(std::string& out, Type type, uint8_t flags, uint32_t stream, std::string_view payload) {
  wire::append(out, static_cast<uint32_t>(payload.size() << 8U | static_cast<uint8_t>(type)));
  wire::append(out, flags);
  wire::append(out, stream);
  out += payload;
}

HeaderReader::Block HeaderReader::read(std::string_view block) {
  if (!inflater_ || restart_) {
    start(std::exchange(restart_, false) ? table_bytes_ : 0);
  }
  Block out;
  if (!inflate(block, out)) {
    // The inflater stops permanently at an index that it lacks, which a larger table explains.
    table_bytes_ = largest_table_bytes;
    start(table_bytes_);
    out = {};
    restart_ = !inflate(block, out);
    out.complete = out.complete && !restart_;
  }
  return out;
}

void HeaderReader::start(size_t unknown_table_bytes) {
  nghttp2_hd_inflater* inflater = nullptr;
  if (nghttp2_hd_inflate_new(&inflater) != 0) {
    throw std::bad_alloc();
  }
  inflater_.reset(inflater, nghttp2_hd_inflate_del);
  nghttp2_hd_inflate_change_table_size(inflater, largest_table_bytes);
  if (Block ignored; unknown_table_bytes > 0) {
    inflate(filler_block(unknown_table_bytes), ignored);
  }
}

bool HeaderReader::inflate(std::string_view block, Block& out) {
  constexpr size_t usual_count = 20;
  out.headers.reserve(usual_count);
  for (size_t size = 0; size < largest_header_list;) {
    nghttp2_nv header{};
    int flags = 0;
    const ssize_t used = nghttp2_hd_inflate_hd2(inflater_.get(), &header, &flags,
                                                reinterpret_cast<const uint8_t*>(block.data()), block.size(), 1);
    if (used < 0) {
      return false;
    }
    block.remove_prefix(static_cast<size_t>(used));
    if ((flags & NGHTTP2_HD_INFLATE_EMIT) != 0) {
      size += header.namelen + header.valuelen + entry_overhead;
      const std::string_view name(reinterpret_cast<const char*>(header.name), header.namelen);
      if (name == unknown_name) {
        out.complete = false;
      } else {
        out.headers.emplace_back(name, std::string_view(reinterpret_cast<const char*>(header.value), header.valuelen));
      }
    }
    if ((flags & NGHTTP2_HD_INFLATE_FINAL) != 0) {
      nghttp2_hd_inflate_end_headers(inflater_.get());
      return true;
    }
  }
  return false;
}

HeaderWriter::HeaderWriter() {
  nghttp2_hd_deflater* deflater = nullptr;
  if (nghttp2_hd_deflate_new(&deflater, usual_table_bytes) != 0) {
    throw std::bad_alloc();
  }
  deflater_.reset(deflater, nghttp2_hd_deflate_del);
}

std::string HeaderWriter::write(const wire::Metadata& headers) {
  // nghttp2 only reads these, though its struct does not say so.
  const auto bytes_of = [](const std::string& text) {
    return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  };
  std::vector<nghttp2_nv> list;
  list.reserve(headers.size());
  for (const auto& [name, value] : headers) {
    list.push_back({bytes_of(name), bytes_of(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE});
  }
  std::string block(nghttp2_hd_deflate_bound(deflater_.get(), list.data(), list.size()), '\0');
  const ssize_t size = nghttp2_hd_deflate_hd(deflater_.get(), bytes_of(block), block.size(), list.data(), list.size());
  if (size < 0) {
    throw std::bad_alloc();
  }
  block.resize(static_cast<size_t>(size));
  return block;
}

}  // namespace rmqconform::captures::http2
