#include "captures/packets/input_stream.hpp"

#include <lz4frame.h>
#include <unistd.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <system_error>
#include <utility>

#include "base/errors.hpp"
#include "fakes/wire/compression.hpp"

namespace rmqconform::captures {
namespace {

constexpr size_t read_bytes = size_t{64} << 10U;

void require_intact(bool intact) {
  if (!intact) {
    throw DecodeError("its compressed data is corrupt");
  }
}

InputStream::Decompressor gzip_decompressor() {
  constexpr int gzip_wrapper = 16;
  const std::shared_ptr<z_stream> stream(new z_stream{}, [](z_stream* done) {
    inflateEnd(done);
    delete done;
  });
  inflateInit2(stream.get(), MAX_WBITS + gzip_wrapper);
  return [stream](std::string_view& input, std::span<char>& room) {
    stream->next_in = reinterpret_cast<const Bytef*>(input.data());
    stream->avail_in = static_cast<uInt>(input.size());
    stream->next_out = reinterpret_cast<Bytef*>(room.data());
    stream->avail_out = static_cast<uInt>(room.size());
    const int result = inflate(stream.get(), Z_NO_FLUSH);
    // What came out before an error is kept. The next call meets the error again.
    require_intact(result >= Z_OK || result == Z_BUF_ERROR || stream->avail_out < room.size());
    input.remove_prefix(input.size() - stream->avail_in);
    room = room.last(stream->avail_out);
    return result == Z_STREAM_END && inflateReset(stream.get()) == Z_OK;
  };
}

InputStream::Decompressor zstd_decompressor() {
  const std::shared_ptr<ZSTD_DCtx> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  return [context](std::string_view& input, std::span<char>& room) {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{room.data(), room.size(), 0};
    const size_t result = ZSTD_decompressStream(context.get(), &to, &from);
    require_intact(ZSTD_isError(result) == 0);
    input.remove_prefix(from.pos);
    room = room.subspan(to.pos);
    return result == 0;
  };
}

InputStream::Decompressor lz4_decompressor() {
  LZ4F_dctx* made = nullptr;
  LZ4F_createDecompressionContext(&made, LZ4F_VERSION);
  const std::shared_ptr<LZ4F_dctx> context(made, LZ4F_freeDecompressionContext);
  return [context](std::string_view& input, std::span<char>& room) {
    size_t read = input.size();
    size_t written = room.size();
    const size_t result = LZ4F_decompress(context.get(), room.data(), &written, input.data(), &read, nullptr);
    require_intact(LZ4F_isError(result) == 0);
    input.remove_prefix(read);
    room = room.subspan(written);
    return result == 0;
  };
}

}  // namespace

InputStream::InputStream(const std::filesystem::path& path)
    : file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe"), std::fclose) {
  if (!file_) {
    throw DecodeError(std::generic_category().message(errno));
  }
  const auto codec = wire::detect_codec(peek(sizeof(uint32_t)));
  if (codec && codec != wire::Codec::zlib) {
    decompress_ = codec == wire::Codec::gzip   ? gzip_decompressor()
                  : codec == wire::Codec::zstd ? zstd_decompressor()
                                               : lz4_decompressor();
    compressed_ = buffer_;
    compressed_rest_ = std::string_view(compressed_).substr(0, std::exchange(end_, 0));
  }
}

std::string_view InputStream::peek(size_t size) {
  if (end_ - start_ < size) {
    std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
    buffer_.resize(std::max({buffer_.size(), size, read_bytes}));
    for (size_t added = 1; end_ < size && added > 0; end_ += added) {
      const std::span<char> room = std::span(buffer_).subspan(end_);
      added = decompress_ ? read_decompressed(room) : read_file(room);
    }
  }
  return {buffer_.data() + start_, std::min(size, end_ - start_)};
}

std::string_view InputStream::take(size_t size) {
  const std::string_view taken = peek(size);
  start_ += taken.size();
  return taken;
}

// fread() would wait for a full buffer from a pipe.
size_t InputStream::read_file(std::span<char> room) {
  const ssize_t count = ::read(fileno(file_.get()), room.data(), room.size());
  if (count < 0) {
    throw DecodeError(std::generic_category().message(errno));
  }
  return static_cast<size_t>(count);
}

size_t InputStream::read_decompressed(std::span<char> room) {
  std::span<char> rest = room;
  while (rest.size() == room.size()) {
    if (compressed_rest_.empty()) {
      compressed_rest_ = {compressed_.data(), read_file(compressed_)};
    }
    const bool at_end = compressed_rest_.empty();
    if (at_end && between_frames_) {
      return 0;
    }
    between_frames_ = decompress_(compressed_rest_, rest);
    if (at_end && !between_frames_ && rest.size() == room.size()) {
      throw DecodeError("its compressed data is truncated");
    }
  }
  return room.size() - rest.size();
}

}  // namespace rmqconform::captures
