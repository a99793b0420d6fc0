#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/message.hpp"

namespace rmqconform::model {

class SqlExpression;

// A subscription's filter. The default one lets everything through.
class Filter {
 public:
  // Both throw a Refusal with subscription_parse_failed.
  static Filter tags(std::string_view expression);
  static Filter sql(std::string_view expression);

  // As a broker decides: it compares only the hash codes of tags, and leaves the rest to the client or the proxy.
  bool matches(const Message& message) const;
  bool matches_exactly(const Message& message) const;
  const std::vector<std::string>& tag_names() const { return tags_; }

 private:
  bool by_tag_ = false;
  std::vector<std::string> tags_;
  std::vector<int32_t> tag_codes_;
  std::shared_ptr<const SqlExpression> sql_;
};

// Java's String.hashCode of UTF-8 text.
int32_t java_hash(std::string_view text);

}  // namespace rmqconform::model
