#pragma once

#include <cstdint>
#include <string_view>

#include "fakes/model/config.hpp"
#include "fakes/model/filter.hpp"
#include "fakes/wire/rocketmq.pb.h"

// The checks that several calls make of their fields. Each throws Failure.
namespace rmqconform::proxy {

bool is_blank(std::string_view text);
bool has_control_character(std::string_view utf8);

// Like the real proxy, these ignore the resource's namespace.
void validate_topic(const v2::Resource& topic);
void validate_group(const v2::Resource& group);
void validate_lite_topic(const model::Limits& limits, std::string_view lite_topic);
void validate_invisible_time(int64_t invisible_ms, int64_t min_ms = 0);
// Returns the filter of a tag expression. Only the broker reads SQL, so that gives one that lets everything through.
model::Filter validate_filter(const v2::FilterExpression& filter);
// Takes the x-mq-language header.
void validate_language(std::string_view language);

}  // namespace rmqconform::proxy
