#include "base/java_properties.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "base/text.hpp"

namespace rmqconform {
namespace {

constexpr std::string_view property_blanks = " \t\f";

void skip_property_blanks(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(property_blanks), rest.size()));
}

std::string_view take_property_line(std::string_view& rest) {
  std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
  rest.remove_prefix(line.size());
  rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(1, rest.size()));
  skip_property_blanks(line);
  return line;
}

bool is_continued(std::string_view line) {
  return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

// Consumes `rest` up to the first of `stops` that is not escaped.
std::string take_unescaped(std::string_view& rest, std::string_view stops) {
  constexpr std::string_view letters = "tnrf";
  constexpr std::string_view meanings = "\t\n\r\f";
  std::string plain;
  while (!rest.empty() && stops.find(rest.front()) == std::string_view::npos) {
    size_t size = 1;
    if (rest.front() != '\\' || rest.size() == 1) {
      plain += rest.front();
    } else if (const auto unit = from_hex(rest.substr(2, 4)); rest[1] == 'u' && unit && unit->size() == 2) {
      const auto code =
          static_cast<char32_t>(static_cast<uint8_t>((*unit)[0]) * 256 + static_cast<uint8_t>((*unit)[1]));
      plain += boost::locale::conv::utf_to_utf<char>(std::u32string(1, code));
      size = 6;
    } else {
      plain += letters.find(rest[1]) != std::string_view::npos ? meanings[letters.find(rest[1])] : rest[1];
      size = 2;
    }
    rest.remove_prefix(size);
  }
  return plain;
}

}  // namespace

std::vector<JavaProperty> parse_java_properties(std::string_view source) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  source.remove_prefix(source.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  const std::string with_plain_spaces = boost::replace_all_copy(std::string(source), "\u00A0", " ");
  source = with_plain_spaces;
  std::vector<JavaProperty> properties;
  for (int line = 1; !source.empty(); ++line) {
    std::string_view part = take_property_line(source);
    if (part.empty() || part.front() == '#' || part.front() == '!') {
      continue;
    }
    JavaProperty& property = properties.emplace_back(JavaProperty{.line = line});
    std::string joined;
    for (; is_continued(part); ++line, part = take_property_line(source)) {
      joined += part.substr(0, part.size() - 1);
    }
    joined += part;
    std::string_view rest = std::string_view(joined).substr(0, joined.find_last_not_of(property_blanks) + 1);
    property.key = take_unescaped(rest, "=: \t\f");
    skip_property_blanks(rest);
    rest.remove_prefix(rest.starts_with('=') || rest.starts_with(':') ? 1 : 0);
    skip_property_blanks(rest);
    property.value = take_unescaped(rest, "");
  }
  return properties;
}

}  // namespace rmqconform
