#include "reports/json_text.hpp"

#include <algorithm>

#include "base/json.hpp"

namespace rmqconform {
namespace {

constexpr std::string_view json_space = " \t\r\n";

// The length of the comment, string or single character that `source` starts with.
size_t token_size(std::string_view source) {
  if (source.starts_with("//")) {
    return std::min(source.find('\n'), source.size());
  }
  if (source.starts_with("/*")) {
    return source.find("*/", 2) + 2;
  }
  size_t size = 1;
  while (source[0] == '"' && source[size++] != '"') {
    size += source[size - 1] == '\\' ? 1 : 0;
  }
  return size;
}

class JsonCutter {
 public:
  explicit JsonCutter(std::string_view source) : rest_(source) {}

  std::string_view rest() const { return rest_; }

  std::string token() {
    std::string taken(rest_.substr(0, token_size(rest_)));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // White space and comments. Commas among them are dropped.
  std::string gap(bool to_line_end = false) {
    std::string taken;
    while (!rest_.empty() &&
           (rest_[0] == '/' || rest_[0] == ',' || json_space.find(rest_[0]) != std::string_view::npos) &&
           (!to_line_end || rest_[0] != '\n')) {
      const std::string next = token();
      taken += next == "," ? "" : next;
    }
    return taken;
  }

  // The gap up to the end of the line, unless more JSON follows on that line.
  std::string end_of_line() {
    const std::string_view start = rest_;
    std::string taken = gap(true);
    if (!rest_.starts_with('\n')) {
      rest_ = start;
      taken.clear();
    }
    return taken;
  }

  std::string value() {
    std::string taken;
    int depth = 0;
    while (depth > 0 || std::string_view(",]}/ \t\r\n").find(rest_[0]) == std::string_view::npos) {
      depth +=
          static_cast<int>(rest_[0] == '[' || rest_[0] == '{') - static_cast<int>(rest_[0] == ']' || rest_[0] == '}');
      taken += token();
    }
    return taken;
  }

 private:
  std::string_view rest_;
};

// A comment that runs to the end of its line must not swallow what comes next.
std::string joined_after_comment(const std::string& comment, const std::string& next) {
  const bool needs_newline = comment.find("//") != std::string::npos && !next.starts_with('\n');
  return comment + (needs_newline ? "\n" : "") + next;
}

// The newline and indent of the last item, if it starts a line.
std::string line_start_like(const std::vector<JsonText::Item>& items, const std::string& fallback) {
  const std::string before = items.empty() ? "" : items.back().before;
  const size_t newline = before.rfind('\n');
  return newline == std::string::npos ? fallback
                                      : before.substr(newline, before.find_first_not_of(json_space, newline) - newline);
}

}  // namespace

JsonText::JsonText(std::string_view source) {
  JsonCutter cutter(source);
  opening_ = cutter.gap();
  opening_ += cutter.token();
  const bool is_object = opening_.ends_with('{');
  opening_ += cutter.end_of_line();
  while (true) {
    std::string before = cutter.gap();
    if (cutter.rest().starts_with(is_object ? '}' : ']')) {
      closing_ = before + std::string(cutter.rest());
      return;
    }
    Item& item = items.emplace_back(Item{.before = std::move(before)});
    if (is_object) {
      item.key = cutter.token();
      item.key += cutter.gap();
      item.key += cutter.token();
      item.key += cutter.gap();
    }
    item.value = cutter.value();
    item.after = cutter.end_of_line();
  }
}

JsonText::Item* JsonText::find(std::string_view key) {
  const auto found = std::ranges::find_if(
      items, [&](const Item& item) { return as_text(parse_json(JsonCutter(item.key).token())) == key; });
  return found == items.end() ? nullptr : &*found;
}

void JsonText::set(std::string_view key, std::string value, std::string_view next) {
  if (Item* item = find(key)) {
    item->value = std::move(value);
    return;
  }
  const Item* following = find(next);
  items.insert(following == nullptr ? items.end() : items.begin() + (following - items.data()),
               {.before = line_start_like(items, " "), .key = compact(Json(key)) + ": ", .value = std::move(value)});
}

void JsonText::erase(size_t index) {
  const std::string& before = items[index].before;
  const std::string comments = before.substr(0, before.find_last_not_of(json_space) + 1);
  std::string& next = index + 1 < items.size() ? items[index + 1].before : closing_;
  next = joined_after_comment(comments, next);
  items.erase(items.begin() + static_cast<ptrdiff_t>(index));
}

void JsonText::insert_line(size_t index, std::string value) {
  if (items.empty() && closing_.starts_with(']')) {
    closing_.insert(0, "\n  ");
  }
  items.insert(items.begin() + static_cast<ptrdiff_t>(index),
               {.before = line_start_like(items, "\n    "), .value = std::move(value)});
}

std::string JsonText::to_string() const {
  std::string out;
  const std::string* last_line_end = &opening_;
  for (const Item& item : items) {
    out += joined_after_comment(*last_line_end, item.before);
    out += item.key + item.value + (&item == &items.back() ? "" : ",");
    last_line_end = &item.after;
  }
  return out + joined_after_comment(*last_line_end, closing_);
}

}  // namespace rmqconform
