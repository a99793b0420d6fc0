// Any account may do anything: signatures are checked, but there are no access policies.
#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "fakes/proxy/handlers.hpp"
#include "fakes/proxy/validation.hpp"

namespace rmqconform::proxy {
namespace {

struct Credentials {
  std::string_view access_key;
  std::string_view signature;
};

// Reads "MQv2-HMAC-SHA1 Credential=KEY[/REGION/SERVICE], SignedHeaders=x-mq-date-time, Signature=HEX".
Credentials read_credentials(std::string_view authorization) {
  const size_t scheme_end = authorization.find(' ');
  if (scheme_end == std::string_view::npos) {
    throw Failure(v2::UNAUTHORIZED, "authentication header is incorrect.");
  }
  Credentials credentials;
  for (std::string_view item : split(authorization.substr(scheme_end + 1), ',')) {
    item.remove_prefix(std::min(item.find_first_not_of(' '), item.size()));
    item = item.substr(0, item.find_last_not_of(' ') + 1);
    const size_t name_end = item.find('=');
    if (name_end == std::string_view::npos) {
      throw Failure(v2::UNAUTHORIZED, "authentication keyValues length is incorrect, actual length=1.");
    }
    const std::string_view value = item.substr(name_end + 1);
    if (item.starts_with("Credential=")) {
      credentials.access_key = value.substr(0, value.find('/'));
    } else if (item.starts_with("Signature=")) {
      credentials.signature = value;
    }
  }
  return credentials;
}

void authenticate(const Call& call) {
  const std::string_view authorization = call.header("authorization");
  const std::string_view date = call.header("x-mq-date-time");
  if (!authorization.empty() && date.empty()) {
    throw Failure(v2::UNAUTHORIZED, "datetime is null.");
  }
  const Credentials credentials = authorization.empty() ? Credentials{} : read_credentials(authorization);
  if (credentials.access_key.empty()) {
    throw Failure(v2::UNAUTHORIZED, "username cannot be null.");
  }
  const std::string* secret = model::find_named(call.state.settings.accounts, credentials.access_key);
  if (secret == nullptr) {
    throw Failure(v2::UNAUTHORIZED, fmt::format("User:{} is not found.", credentials.access_key));
  }
  if (upper(credentials.signature) != to_hex(hmac_sha1(*secret, date))) {
    throw Failure(v2::UNAUTHORIZED, "check signature failed.");
  }
}

}  // namespace

void admit_call(const Call& call) {
  if (!call.state.settings.accounts.empty()) {
    authenticate(call);
  }
  if (is_blank(call.client_id)) {
    throw Failure(v2::CLIENT_ID_REQUIRED, "client id cannot be empty");
  }
}

}  // namespace rmqconform::proxy
