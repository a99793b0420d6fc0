#include "fakes/model/names.hpp"

#include <fmt/compile.h>

#include <algorithm>

#include "fakes/model/refusal.hpp"

namespace rmqconform::model {

bool is_name_character(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9') || character == '%' || character == '|' || character == '_' ||
         character == '-';
}

namespace {

void check_name(std::string_view kind, std::string_view name, size_t max_size) {
  if (name.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw Refusal(Code::invalid_parameter, fmt::format("The specified {} is blank.", kind));
  }
  if (!std::ranges::all_of(name, is_name_character)) {
    throw Refusal(
        Code::invalid_parameter,
        fmt::format("The specified {}: {}, contains illegal characters, allowing only ^[%|a-zA-Z0-9_-]+$", kind, name));
  }
  if (name.size() > max_size) {
    throw Refusal(Code::invalid_parameter,
                  fmt::format("The specified {0}: {1}, is longer than {0} max length: {2}", kind, name, max_size));
  }
}

}  // namespace

bool is_system_group(std::string_view group) {
  return std::ranges::count(system_groups, group) != 0;
}

std::string retry_topic(std::string_view group) {
  return std::string(retry_prefix).append(group);
}

std::string dead_letter_topic(std::string_view group) {
  return std::string(dead_letter_prefix).append(group);
}

std::string lite_queue_name(std::string_view parent, std::string_view lite_topic) {
  return fmt::format(FMT_COMPILE("{}${}${}"), lite_queue_prefix, parent, lite_topic);
}

void check_topic_name(std::string_view topic) {
  const bool belongs_to_group = topic.starts_with(retry_prefix) || topic.starts_with(dead_letter_prefix);
  check_name("topic", topic, belongs_to_group ? SIZE_MAX : 127);
  if (topic.size() > 255) {
    throw Refusal(
        Code::invalid_parameter,
        fmt::format("The specified topic is DLQ or Retry topic: {}, and it's longer than topic max length: 255",
                    topic));
  }
}

void check_group_name(std::string_view group) {
  check_name("group", group, 120);
}

}  // namespace rmqconform::model
