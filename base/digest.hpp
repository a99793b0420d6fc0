#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rmqconform {

// Raw digest bytes.
std::string md5(std::string_view bytes);
std::string sha256(std::string_view bytes);
std::string hmac_sha1(std::string_view key, std::string_view bytes);
uint32_t crc32_of(std::string_view bytes);

}  // namespace rmqconform
