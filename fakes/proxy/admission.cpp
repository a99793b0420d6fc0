// Signatures and permissions, by the accounts of the first broker.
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
  const model::Account* account = model::find_named(call.state.brokers.front().accounts, credentials.access_key);
  if (account == nullptr || !account->is_enabled) {
    throw Failure(v2::UNAUTHORIZED,
                  fmt::format("User:{} is {}.", credentials.access_key, account == nullptr ? "not found" : "disabled"));
  }
  if (upper(credentials.signature) != to_hex(hmac_sha1(account->secret, date))) {
    throw Failure(v2::UNAUTHORIZED, "check signature failed.");
  }
}

}  // namespace

void admit_call(const Call& call) {
  if (call.state.brokers.front().requires_signatures()) {
    authenticate(call);
  }
  if (is_blank(call.client_id)) {
    throw Failure(v2::CLIENT_ID_REQUIRED, "client id cannot be empty");
  }
}

void require_permission(const Call& call, std::string_view action, std::string_view topic, std::string_view group) {
  const model::Broker& broker = call.state.brokers.front();
  if (!broker.requires_signatures() || !broker.settings.authorization) {
    return;
  }
  const std::string_view access_key = read_credentials(call.header("authorization")).access_key;
  for (const std::string& resource : model::resources_named(topic, group)) {
    const std::string refusal = model::find_named(broker.accounts, access_key)
                                    ->refusal(access_key, resource, action, call.grpc->address().host);
    if (!refusal.empty()) {
      throw Failure(v2::FORBIDDEN, refusal);
    }
  }
}

}  // namespace rmqconform::proxy
