#include "fakes/proxy/validation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "fakes/model/refusal.hpp"
#include "fakes/proxy/status.hpp"
#include "fakes/proxy/times.hpp"
#include "fakes/wire/languages.hpp"

namespace rmqconform::proxy {
namespace {

constexpr size_t max_topic_size = 127;
constexpr size_t max_group_size = 120;
constexpr std::string_view illegal_characters = "contains illegal characters, allowing only ^[%|a-zA-Z0-9_-]+$";

// A broker also counts the topics that are named after it and its cluster; the proxy does not.
constexpr auto system_topics = std::to_array<std::string_view>(
    {model::auto_create_topic, model::schedule_topic, model::half_topic, model::abandoned_transaction_topic,
     "BenchmarkTest", "RMQ_SYS_TRACE_TOPIC", "RMQ_SYS_TRANS_OP_HALF_TOPIC", "SELF_TEST_TOPIC", "OFFSET_MOVED_EVENT",
     "CHECKPOINT_TOPIC", "RMQ_SYS_ROCKSDB_TRANS_HALF_TOPIC", "RMQ_SYS_ROCKSDB_TRANS_OP_HALF_TOPIC"});

}  // namespace

bool is_blank(std::string_view text) {
  return text.find_first_not_of(" \t\n\v\f\r\x1c\x1d\x1e\x1f") == std::string_view::npos;
}

bool has_control_character(std::string_view utf8) {
  unsigned char previous = 0;
  for (const char character : utf8) {
    const auto byte = static_cast<unsigned char>(character);
    // U+0080 to U+009F are C2 80 to C2 9F.
    if (byte < 0x20 || byte == 0x7F || (previous == 0xC2 && byte < 0xA0)) {
      return true;
    }
    previous = byte;
  }
  return false;
}

void validate_topic(const v2::Resource& topic) {
  const std::string& name = topic.name();
  if (is_blank(name)) {
    throw Failure(v2::ILLEGAL_TOPIC, "The specified topic is blank");
  }
  if (name.size() > max_topic_size) {
    throw Failure(v2::ILLEGAL_TOPIC,
                  fmt::format("The specified topic is longer than topic max length {}.", max_topic_size));
  }
  if (!std::ranges::all_of(name, model::is_name_character)) {
    throw Failure(v2::ILLEGAL_TOPIC, fmt::format("The specified topic[{}] {}", name, illegal_characters));
  }
  if (name.starts_with("rmq_sys_") || std::ranges::count(system_topics, name) != 0) {
    throw Failure(v2::ILLEGAL_TOPIC, "cannot access system topic");
  }
}

void validate_group(const v2::Resource& group) {
  const std::string& name = group.name();
  if (is_blank(name)) {
    throw Failure(v2::ILLEGAL_CONSUMER_GROUP, "the specified group is blank");
  }
  if (name.size() > max_group_size) {
    throw Failure(v2::ILLEGAL_CONSUMER_GROUP,
                  fmt::format("the specified group[{}] is longer than group max length: {}.", name, max_group_size));
  }
  if (!std::ranges::all_of(name, model::is_name_character)) {
    throw Failure(v2::ILLEGAL_CONSUMER_GROUP, fmt::format("the specified group[{}] {}", name, illegal_characters));
  }
  if (name.starts_with("CID_RMQ_SYS_")) {
    throw Failure(v2::ILLEGAL_CONSUMER_GROUP, "cannot use system consumer group");
  }
}

void validate_lite_topic(const model::Limits& limits, std::string_view lite_topic) {
  if (is_blank(lite_topic)) {
    throw Failure(v2::ILLEGAL_LITE_TOPIC, "lite topic cannot be the char sequence of whitespace");
  }
  if (std::cmp_greater(lite_topic.size(), limits.max_lite_topic_size)) {
    throw Failure(v2::ILLEGAL_LITE_TOPIC, fmt::format("lite topic exceed the max size {}", limits.max_lite_topic_size));
  }
  if (!std::ranges::all_of(lite_topic, model::is_name_character) ||
      lite_topic.find_first_of("%|") != std::string_view::npos) {
    throw Failure(v2::ILLEGAL_LITE_TOPIC,
                  "lite topic can only contain alphanumeric characters, hyphens(-), and underscores(_)");
  }
}

void validate_invisible_time(int64_t invisible_ms, int64_t min_ms) {
  constexpr int64_t max_ms = 12 * hour_ms;
  if (invisible_ms < min_ms) {
    throw Failure(v2::ILLEGAL_INVISIBLE_TIME, fmt::format("the invisibleTime is too small. min is {}", min_ms));
  }
  if (invisible_ms > max_ms) {
    throw Failure(v2::ILLEGAL_INVISIBLE_TIME, fmt::format("the invisibleTime is too large. max is {}", max_ms));
  }
}

model::Filter validate_filter(const v2::FilterExpression& filter) {
  if (filter.type() == v2::SQL) {
    if (filter.expression().empty()) {
      throw Failure(v2::ILLEGAL_FILTER_EXPRESSION, "Expression can't be null! SQL92");
    }
    return {};
  }
  try {
    return model::Filter::tags(filter.expression());
  } catch (const model::Refusal& refusal) {
    throw Failure(v2::ILLEGAL_FILTER_EXPRESSION, refusal.what());
  }
}

void validate_language(std::string_view language) {
  if (std::ranges::count(wire::languages, language) == 0) {
    throw Failure(v2::INTERNAL_SERVER_ERROR,
                  fmt::format("No enum constant org.apache.rocketmq.remoting.protocol.LanguageCode.{}", language));
  }
}

}  // namespace rmqconform::proxy
