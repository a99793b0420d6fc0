#include "base/text.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <openssl/evp.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <boost/locale/utf.hpp>
#include <charconv>
#include <cstring>
#include <numeric>

namespace rmqconform {
namespace {

namespace utf = boost::locale::utf;

// Calls `visit` with each character's code point and bytes. A bad byte comes alone, as utf::illegal.
template <class Visit>
void for_each_character(std::string_view bytes, Visit visit) {
  for (const char* position = bytes.begin(); position != bytes.end();) {
    const char* start = position;
    utf::code_point point = utf::utf_traits<char>::decode(position, bytes.end());
    if (point == utf::illegal || point == utf::incomplete) {
      point = utf::illegal;
      position = start + 1;
    }
    visit(point, std::string_view(start, position));
  }
}

// Most text is, and need not be decoded.
bool is_printable_ascii(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; });
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < to.size(); ++i) {
      const size_t best = std::min({row[i] + 1, row[i + 1] + 1, diagonal + (letter == to[i] ? 0 : 1)});
      diagonal = std::exchange(row[i + 1], best);
    }
  }
  return row.back();
}

}  // namespace

std::string to_hex(std::string_view bytes) {
  std::string hex(bytes.size() * 2, '0');
  boost::algorithm::hex(bytes.begin(), bytes.end(), hex.data());
  return hex;
}

std::optional<std::string> from_hex(std::string_view hex) {
  try {
    return boost::algorithm::unhex(std::string(hex));
  } catch (const boost::algorithm::hex_decode_error&) {
    return std::nullopt;
  }
}

std::string to_base64(std::string_view bytes) {
  std::string out((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(out.data()), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return out;
}

std::optional<std::string> from_base64(std::string_view base64) {
  std::string out(base64.size(), '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(out.data()),
                      reinterpret_cast<const unsigned char*>(base64.data()), static_cast<int>(base64.size()));
  if (size < 0) {
    return std::nullopt;
  }
  const int padding = static_cast<int>(base64.ends_with("=")) + static_cast<int>(base64.ends_with("=="));
  out.resize(static_cast<size_t>(std::max(size - padding, 0)));
  return out;
}

std::optional<int64_t> to_integer(std::string_view digits) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  return error == std::errc() && end == digits.end() ? std::optional(value) : std::nullopt;
}

std::string upper(std::string_view source) {
  std::string out(source);
  std::ranges::transform(out, out.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  return out;
}

std::string lower(std::string_view source) {
  std::string out(source);
  std::ranges::transform(out, out.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return out;
}

std::vector<std::string_view> split(std::string_view source, char separator) {
  constexpr size_t usual_count = 12;
  std::vector<std::string_view> parts;
  parts.reserve(source.empty() ? 0 : usual_count);
  while (!source.empty()) {
    const size_t end = std::min(source.find(separator), source.size());
    if (end > 0) {
      parts.push_back(source.substr(0, end));
    }
    source.remove_prefix(std::min(end + 1, source.size()));
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

bool is_utf8(std::string_view bytes) {
  // ASCII needs no decoding, and eight bytes can be tested at once.
  constexpr uint64_t high_bits = 0x8080808080808080;
  for (uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    if ((word & high_bits) != 0) {
      break;
    }
  }
  bool valid = true;
  for_each_character(bytes, [&](utf::code_point point, std::string_view) { valid = valid && point != utf::illegal; });
  return valid;
}

std::string valid_utf8(std::string_view bytes) {
  if (is_printable_ascii(bytes)) {
    return std::string(bytes);
  }
  std::string out;
  for_each_character(bytes, [&](utf::code_point point, std::string_view character) {
    out += point == utf::illegal ? "\uFFFD" : character;
  });
  return out;
}

std::string printable(std::string_view source, std::string_view keep) {
  if (is_printable_ascii(source)) {
    return std::string(source);
  }
  std::string out;
  for_each_character(source, [&](utf::code_point point, std::string_view character) {
    const bool is_control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    const bool turns_text = (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    if (point == utf::illegal) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(character[0]));
    } else if (turns_text) {
      out += fmt::format("\\u{:04x}", point);
    } else if (is_control && keep.find(character) == std::string_view::npos) {
      out += fmt::format("\\x{:02x}", point);
    } else {
      out += character;
    }
  });
  return out;
}

std::string shell_quote(std::string_view word) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("@%+=:,./-_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) {
    return std::string(word);
  }
  std::string out = "'";
  for (const char c : word) {
    out += c == '\'' ? std::string("'\\''") : std::string(1, c);
  }
  return out + "'";
}

bool glob_matches(std::string_view glob, std::string_view name) {
  return fnmatch(std::string(glob).c_str(), std::string(name).c_str(), 0) == 0;
}

bool matches_any(const std::vector<std::string>& globs, std::string_view name) {
  return std::ranges::any_of(globs, [&](const std::string& glob) { return glob == name || glob_matches(glob, name); });
}

std::string unknown_name(std::string_view kind, std::string_view name, const std::vector<std::string>& known) {
  constexpr size_t longest_name = 200;
  constexpr size_t most_listed = 16;
  name = name.substr(0, longest_name);
  const std::string message = fmt::format("unknown {} \"{}\"", kind, name);
  const auto distance = [&](const std::string& other) { return edit_distance(lower(name), lower(other)); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest != known.end() && distance(*nearest) <= std::max<size_t>(2, name.size() / 3)) {
    return fmt::format("{}; did you mean \"{}\"?", message, *nearest);
  }
  return known.empty() || known.size() > most_listed ? message : message + "; choose from: " + join(known, ", ");
}

}  // namespace rmqconform
