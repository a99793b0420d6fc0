#include "fakes/wire/compression.hpp"

#include <lz4frame.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/errors.hpp"
#include "base/message.hpp"

namespace rmqconform::wire {
namespace {

constexpr std::array<std::string_view, 4> codec_names = {"zlib", "gzip", "lz4", "zstd"};
constexpr int gzip_wrapper = 16;
constexpr int either_wrapper = 32;

struct Progress {
  size_t read = 0;
  size_t written = 0;
  bool finished = false;
};

// Calls `step` with the rest of the input and room for output, until it finishes or gets nowhere.
template <class Step>
std::string inflate_by_steps(std::string_view input, Step step) {
  std::string out;
  std::string room(65536, '\0');
  for (Progress progress; !progress.finished;) {
    progress = step(input, room);
    if (progress.read == 0 && progress.written == 0 && !progress.finished) {
      throw DecodeError("a compressed body is corrupt or cut short");
    }
    input.remove_prefix(progress.read);
    out.append(room, 0, progress.written);
    if (out.size() > max_inflated_bytes) {
      throw DecodeError("a compressed body inflates to more than 64 MiB");
    }
  }
  return out;
}

void aim(z_stream& stream, std::string_view input, std::string& room) {
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = static_cast<uInt>(room.size());
}

std::string inflate_zlib(std::string_view compressed) {
  z_stream stream{};
  inflateInit2(&stream, MAX_WBITS + either_wrapper);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> end(&stream, inflateEnd);
  return inflate_by_steps(compressed, [&](std::string_view input, std::string& room) {
    aim(stream, input, room);
    const bool finished = inflate(&stream, Z_NO_FLUSH) == Z_STREAM_END;
    return Progress{input.size() - stream.avail_in, room.size() - stream.avail_out, finished};
  });
}

std::string inflate_lz4(std::string_view compressed) {
  LZ4F_dctx* context = nullptr;
  LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> end(context,
                                                                                 LZ4F_freeDecompressionContext);
  return inflate_by_steps(compressed, [&](std::string_view input, std::string& room) {
    Progress progress{input.size(), room.size()};
    const size_t result =
        LZ4F_decompress(context, room.data(), &progress.written, input.data(), &progress.read, nullptr);
    progress.finished = result == 0;
    return LZ4F_isError(result) != 0 ? Progress{} : progress;
  });
}

std::string inflate_zstd(std::string_view compressed) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  return inflate_by_steps(compressed, [&](std::string_view input, std::string& room) {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{room.data(), room.size(), 0};
    const size_t result = ZSTD_decompressStream(context.get(), &to, &from);
    return ZSTD_isError(result) != 0 ? Progress{} : Progress{from.pos, to.pos, result == 0};
  });
}

}  // namespace

std::optional<Codec> codec_named(std::string_view name) {
  const auto* found = std::ranges::find(codec_names, name);
  return found == codec_names.end() ? std::nullopt : std::optional(static_cast<Codec>(found - codec_names.begin()));
}

std::string_view name_of(Codec codec) {
  return codec_names.at(static_cast<size_t>(codec));
}

int32_t sys_flag_of(Codec codec) {
  // Only gRPC producers use gzip, and the proxy gives their messages no codec bits.
  constexpr std::array<int32_t, 4> codec_bits = {3, 0, 1, 2};
  return sys_flag::compressed | codec_bits.at(static_cast<size_t>(codec)) << sys_flag::codec_shift;
}

std::optional<Codec> detect_codec(std::string_view compressed) {
  constexpr std::array<std::string_view, 4> first_bytes = {"x", "\x1f\x8b", "\x04\x22\x4d\x18", "\x28\xb5\x2f\xfd"};
  const auto* found = std::ranges::find_if(first_bytes, [&](auto start) { return compressed.starts_with(start); });
  return found == first_bytes.end() ? std::nullopt : std::optional(static_cast<Codec>(found - first_bytes.begin()));
}

std::string compress(Codec codec, std::string_view bytes) {
  std::string out;
  if (codec == Codec::lz4) {
    // Java's reader refuses blocks that depend on earlier ones.
    LZ4F_preferences_t preferences{};
    preferences.frameInfo.blockMode = LZ4F_blockIndependent;
    out.resize(LZ4F_compressFrameBound(bytes.size(), &preferences));
    out.resize(LZ4F_compressFrame(out.data(), out.size(), bytes.data(), bytes.size(), &preferences));
  } else if (codec == Codec::zstd) {
    out.resize(ZSTD_compressBound(bytes.size()));
    out.resize(ZSTD_compress(out.data(), out.size(), bytes.data(), bytes.size(), 1));
  } else {
    z_stream stream{};
    deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + (codec == Codec::gzip ? gzip_wrapper : 0),
                 MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
    out.resize(deflateBound(&stream, bytes.size()));
    aim(stream, bytes, out);
    deflate(&stream, Z_FINISH);
    out.resize(stream.total_out);
    deflateEnd(&stream);
  }
  return out;
}

std::string decompress(std::string_view compressed) {
  const auto codec = detect_codec(compressed);
  if (!codec) {
    throw DecodeError("a body is marked compressed, but is in no known codec");
  }
  if (*codec == Codec::lz4) {
    return inflate_lz4(compressed);
  }
  return *codec == Codec::zstd ? inflate_zstd(compressed) : inflate_zlib(compressed);
}

}  // namespace rmqconform::wire
