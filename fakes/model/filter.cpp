#include "fakes/model/filter.hpp"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "fakes/model/refusal.hpp"
#include "fakes/model/sql_expression.hpp"

namespace rmqconform::model {

int32_t java_hash(std::string_view text) {
  uint32_t hash = 0;
  for (const char16_t unit : boost::locale::conv::utf_to_utf<char16_t>(text.data(), text.data() + text.size())) {
    hash = hash * 31 + unit;
  }
  return static_cast<int32_t>(hash);
}

Filter Filter::tags(std::string_view expression) {
  Filter filter;
  if (expression.empty() || expression == "*") {
    return filter;
  }
  bool only_separators = true;
  while (!expression.empty()) {
    std::string_view tag = expression.substr(0, expression.find("||"));
    expression.remove_prefix(std::min(tag.size() + 2, expression.size()));
    only_separators = only_separators && tag.empty();
    tag.remove_prefix(std::min(tag.find_first_not_of(" \t\r\n"), tag.size()));
    tag = tag.substr(0, tag.find_last_not_of(" \t\r\n") + 1);
    if (!tag.empty()) {
      filter.tags_.emplace_back(tag);
      filter.tag_codes_.push_back(java_hash(tag));
    }
  }
  if (only_separators) {
    throw Refusal(Code::subscription_parse_failed, "subString split error");
  }
  filter.by_tag_ = true;
  std::ranges::sort(filter.tags_);
  std::ranges::sort(filter.tag_codes_);
  return filter;
}

Filter Filter::sql(std::string_view expression) {
  Filter filter;
  filter.sql_ = std::make_shared<const SqlExpression>(parse_sql(expression));
  return filter;
}

bool Filter::matches(const Message& message) const {
  if (sql_) {
    return sql_->matches(message.properties);
  }
  return !by_tag_ || std::ranges::binary_search(tag_codes_, java_hash(message.properties.get("TAGS")));
}

bool Filter::matches_exactly(const Message& message) const {
  if (!by_tag_) {
    return matches(message);
  }
  return std::binary_search(tags_.begin(), tags_.end(), message.properties.get("TAGS"));
}

}  // namespace rmqconform::model
