#include "harness/checkouts/manifest_text.hpp"

#include <algorithm>
#include <boost/json/parse.hpp>

namespace rmqconform {

std::string_view trimmed(std::string_view source, std::string_view characters) {
  source.remove_prefix(std::min(source.find_first_not_of(characters), source.size()));
  return source.substr(0, source.find_last_not_of(characters) + 1);
}

std::vector<std::string_view> words_in(std::string_view source, std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t begin = 0; (begin = source.find_first_not_of(separators, begin)) != std::string_view::npos;) {
    words.push_back(source.substr(begin, source.find_first_of(separators, begin) - begin));
    begin += words.back().size();
  }
  return words;
}

std::vector<std::string_view> quoted_in(std::string_view source) {
  std::vector<std::string_view> strings;
  for (const std::string_view line : words_in(source, "\n")) {
    for (size_t open = 0; (open = line.find_first_of("\"'`", open)) != std::string_view::npos; ++open) {
      if (const size_t close = line.find(line[open], open + 1); close != std::string_view::npos) {
        strings.push_back(line.substr(open + 1, close - open - 1));
        open = close;
      }
    }
  }
  return strings;
}

Json parse_manifest_json(std::string_view source) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  constexpr size_t most_levels = 128;
  source.remove_prefix(source.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  boost::json::parse_options options;
  options.allow_comments = options.allow_trailing_commas = options.allow_invalid_utf8 = true;
  options.max_depth = most_levels;
  boost::json::error_code error;
  Json json = boost::json::parse(source, error, {}, options);
  return json.is_object() ? std::move(json) : Json();
}

}  // namespace rmqconform
