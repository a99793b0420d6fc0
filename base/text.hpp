#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rmqconform {

std::string to_hex(std::string_view bytes);  // Upper case, as RocketMQ writes ids and digests.
std::optional<std::string> from_hex(std::string_view hex);
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view base64);
std::optional<int64_t> to_integer(std::string_view digits);

std::string upper(std::string_view source);
std::string lower(std::string_view source);
std::vector<std::string_view> split(std::string_view source, char separator);  // Leaves out empty parts.
std::string join(const std::vector<std::string>& parts, std::string_view separator);

bool is_utf8(std::string_view bytes);
std::string valid_utf8(std::string_view bytes);  // Bad bytes become U+FFFD.
// Safe for a terminal: valid UTF-8, with control characters other than `keep` written as escapes such as \x1b.
std::string printable(std::string_view source, std::string_view keep = {});
std::string shell_quote(std::string_view word);

// `*` matches any run of characters, `/` included, and `?` any one.
bool glob_matches(std::string_view glob, std::string_view name);
bool matches_any(const std::vector<std::string>& globs, std::string_view name);

// "unknown KIND "NAME"", followed by the nearest of `known`, or by all of them when they are few.
std::string unknown_name(std::string_view kind, std::string_view name, const std::vector<std::string>& known);

}  // namespace rmqconform
