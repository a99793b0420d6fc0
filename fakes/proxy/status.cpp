#include "fakes/proxy/status.hpp"

#include "base/text.hpp"
#include "fakes/model/refusal.hpp"

namespace rmqconform::proxy {
namespace {

// The proxy passes on only these few of a broker's reasons.
v2::Code code_of_refusal(model::Code code) {
  switch (code) {
    case model::Code::system_busy:
      return v2::TOO_MANY_REQUESTS;
    case model::Code::topic_not_exist:
      return v2::TOPIC_NOT_FOUND;
    case model::Code::group_not_exist:
      return v2::CONSUMER_GROUP_NOT_FOUND;
    case model::Code::lite_subscription_quota_exceeded:
      return v2::LITE_SUBSCRIPTION_QUOTA_EXCEEDED;
    default:
      return v2::INTERNAL_SERVER_ERROR;
  }
}

}  // namespace

Failure processor_failure(v2::Code code, std::string_view message) {
  return {code, std::string("org.apache.rocketmq.proxy.common.ProxyException: ").append(message)};
}

void set_status(v2::Status& status, v2::Code code, std::string_view message) {
  status.set_code(code);
  status.set_message(message.empty() ? v2::Code_Name(code) : valid_utf8(message));
}

v2::Status current_status() {
  v2::Status status;
  try {
    throw;
  } catch (const Failure& failure) {
    set_status(status, failure.code(), failure.what());
  } catch (const model::Refusal& refusal) {
    set_status(status, code_of_refusal(refusal.code()), refusal.what());
  }
  return status;
}

}  // namespace rmqconform::proxy
