#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rmqconform::wire {

enum class Codec : uint8_t { zlib, gzip, lz4, zstd };

constexpr size_t max_inflated_bytes = size_t{64} << 20U;

std::optional<Codec> codec_named(std::string_view name);
std::string_view name_of(Codec codec);
// The sys_flag bits of a body in this codec.
int32_t sys_flag_of(Codec codec);
// By the first bytes, because the proxy labels every codec GZIP.
std::optional<Codec> detect_codec(std::string_view compressed);

std::string compress(Codec codec, std::string_view bytes);
// Throws DecodeError on corrupt input, or past max_inflated_bytes.
std::string decompress(std::string_view compressed);

}  // namespace rmqconform::wire
