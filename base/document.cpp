#include "base/document.hpp"

#include <fmt/format.h>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/parse.hpp>
#include <unordered_set>

#include "base/files.hpp"
#include "base/text.hpp"

namespace rmqconform {
namespace {

constexpr boost::json::parse_options as_people_write{
    .max_depth = 64, .allow_comments = true, .allow_trailing_commas = true};

// Follows the parser through a document that it is fed a line at a time, since a parsed value has lost both its lines
// and its repeated keys.
class PlaceFinder {
 public:
  static constexpr size_t max_object_size = -1;
  static constexpr size_t max_array_size = -1;
  static constexpr size_t max_key_size = -1;
  static constexpr size_t max_string_size = -1;
  using Error = boost::json::error_code;
  using Text = boost::json::string_view;

  std::string wanted;
  size_t line = 1;
  size_t wanted_line = 1;  // Of the wanted value, or of the nearest one that holds it.
  std::optional<std::string> repeated_key;

  bool on_object_begin(Error& /*error*/) { return enter(false); }
  bool on_array_begin(Error& /*error*/) { return enter(true); }
  bool on_object_end(size_t /*size*/, Error& /*error*/) { return leave(); }
  bool on_array_end(size_t /*size*/, Error& /*error*/) { return leave(); }
  bool on_key_part(Text part, size_t /*size*/, Error& /*error*/) {
    key_.append(part);
    return true;
  }
  bool on_key(Text part, size_t /*size*/, Error& error) {
    key_.append(part);
    if (!levels_.back().keys.insert(key_).second) {
      repeated_key = key_;
      error = boost::json::error::syntax;
      return false;
    }
    arrive(std::exchange(key_, {}));
    return true;
  }
  bool on_string(Text /*text*/, size_t /*size*/, Error& /*error*/) { return begin_value(); }
  bool on_int64(int64_t /*value*/, Text /*text*/, Error& /*error*/) { return begin_value(); }
  bool on_uint64(uint64_t /*value*/, Text /*text*/, Error& /*error*/) { return begin_value(); }
  bool on_double(double /*value*/, Text /*text*/, Error& /*error*/) { return begin_value(); }
  bool on_bool(bool /*value*/, Error& /*error*/) { return begin_value(); }
  bool on_null(Error& /*error*/) { return begin_value(); }
  static bool on_document_begin(Error& /*error*/) { return true; }
  static bool on_document_end(Error& /*error*/) { return true; }
  static bool on_string_part(Text /*text*/, size_t /*size*/, Error& /*error*/) { return true; }
  static bool on_number_part(Text /*text*/, Error& /*error*/) { return true; }
  static bool on_comment_part(Text /*text*/, Error& /*error*/) { return true; }
  static bool on_comment(Text /*text*/, Error& /*error*/) { return true; }

 private:
  struct Level {
    size_t pointer_size;
    bool is_array;
    size_t items = 0;
    std::unordered_set<std::string> keys;
  };

  void arrive(std::string_view part) {
    pointer_.resize(levels_.back().pointer_size);
    pointer_.append("/").append(part);
    if (wanted.starts_with(pointer_) && (wanted.size() == pointer_.size() || wanted[pointer_.size()] == '/')) {
      wanted_line = line;
    }
  }
  bool begin_value() {
    if (!levels_.empty() && levels_.back().is_array) {
      arrive(std::to_string(levels_.back().items++));
    }
    return true;
  }
  bool enter(bool is_array) {
    begin_value();
    levels_.push_back({pointer_.size(), is_array});
    return true;
  }
  bool leave() {
    levels_.pop_back();
    return true;
  }

  std::vector<Level> levels_;
  std::string pointer_;
  std::string key_;
};

std::string syntax_cause(const boost::json::error_code& error, std::string_view rest) {
  if (error == boost::json::error::incomplete) {
    return "the file ends before the JSON is complete";
  }
  if (error == boost::json::error::too_deep) {
    return fmt::format("JSON is nested more than {} deep", as_people_write.max_depth);
  }
  const std::string_view near = rest.substr(0, std::min(rest.find_first_of("\r\n"), size_t{24}));
  if (!is_utf8(rest) || rest.find('\0') != std::string_view::npos) {
    return "this is not UTF-8 text; save the file as UTF-8";
  }
  return fmt::format("not valid JSON at `{}` (look for a missing comma, bracket or straight double quote)",
                     printable(near));
}

// Returns the line of the value at `pointer`. Throws at bad syntax or a repeated key.
size_t scan(const std::string& name, std::string_view source, const std::string& pointer) {
  boost::json::basic_parser<PlaceFinder> parser(as_people_write);
  PlaceFinder& finder = parser.handler();
  finder.wanted = pointer;
  while (true) {
    const std::string_view line = source.substr(0, source.find('\n') + 1);
    source.remove_prefix(line.size());
    boost::json::error_code error;
    const size_t used = parser.write_some(!source.empty(), line.data(), line.size(), error);
    if (finder.repeated_key) {
      throw UserError(fmt::format("{}:{}: the key \"{}\" is repeated", name, finder.line, *finder.repeated_key));
    }
    if (error || used < line.size()) {
      throw UserError(fmt::format("{}:{}: {}", name, finder.line, syntax_cause(error, line.substr(used))));
    }
    if (source.empty()) {
      return finder.wanted_line;
    }
    ++finder.line;
  }
}

}  // namespace

Document::Document(std::string name, std::string source) : name_(std::move(name)), source_(std::move(source)) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (source_.starts_with(byte_order_mark)) {
    source_.erase(0, byte_order_mark.size());
  }
  if (!source_.ends_with('\n')) {
    source_ += '\n';
  }
  scan(name_, source_, {});
  root_ = boost::json::parse(source_, {}, as_people_write);
}

Document Document::read(const std::filesystem::path& path, size_t max_bytes) {
  return {path.string(), read_file(path, max_bytes)};
}

std::string Document::place(const std::string& pointer) const {
  return fmt::format("{}:{}", name_, scan(name_, source_, pointer));
}

}  // namespace rmqconform
