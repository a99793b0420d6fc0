#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace rmqconform::model {

// Why a broker refuses, by the broker's own numbers. The proxy translates them.
enum class Code : int32_t {
  system_error = 1,
  system_busy = 2,
  not_supported = 3,
  slave_not_available = 11,
  message_illegal = 13,
  service_not_available = 14,
  version_not_supported = 15,
  no_permission = 16,
  topic_not_exist = 17,
  query_not_found = 22,
  subscription_parse_failed = 23,
  subscription_not_exist = 24,
  subscription_not_latest = 25,
  group_not_exist = 26,
  filter_data_not_exist = 27,
  invalid_parameter = 29,
  consumer_not_online = 206,
  consumer_timeout = 207,
  no_message = 208,
  acl_update_failed = 209,  // These three are those of 4.x.
  acl_delete_failed = 210,
  white_list_update_failed = 211,
  illegal_operation = 604,
  lite_subscription_quota_exceeded = 2018,
};

// Thrown by whatever refuses a request. what() is the real broker's remark.
class Refusal : public std::runtime_error {
 public:
  Refusal(Code code, const std::string& remark) : std::runtime_error(remark), code_(code) {}
  Code code() const { return code_; }

 private:
  Code code_;
};

// The real broker ends many remarks with this.
inline const std::string see_faq = "\nSee https://rocketmq.apache.org/docs/faq/ for further details.";

}  // namespace rmqconform::model
