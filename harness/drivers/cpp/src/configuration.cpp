#include <rocketmq/CredentialsProvider.h>

#include "clients.hpp"

namespace cpp {
namespace {

// The client's own StaticCredentialsProvider takes no session token.
class GivenCredentials : public rocketmq::CredentialsProvider {
 public:
  explicit GivenCredentials(const Json& options)
      : credentials_(options.at("access_key"), options.value("secret_key", ""), options.value("session_token", ""),
                     std::chrono::system_clock::time_point::max()) {}

  rocketmq::Credentials getCredentials() override { return credentials_; }

 private:
  rocketmq::Credentials credentials_;
};

}  // namespace

rocketmq::Configuration configuration_of(const Json& start, const driver::Names& own_options) {
  const Json& options = start.at("options");
  driver::accept_only(
      options, own_options,
      {"request_timeout_ms", "tls", "namespace", "access_key", "secret_key", "session_token", "default_identity"});
  rocketmq::ConfigurationBuilder builder = rocketmq::Configuration::newBuilder();
  builder.withEndpoints(start.at("proxy"))
      .withRequestTimeout(driver::Milliseconds(options.at("request_timeout_ms").get<int64_t>()))
      .withSsl(options.value("tls", false))
      .withNamespace(options.value("namespace", ""));
  if (options.contains("access_key")) {
    builder.withCredentialsProvider(std::make_shared<GivenCredentials>(options));
  }
  return builder.build();
}

}  // namespace cpp
