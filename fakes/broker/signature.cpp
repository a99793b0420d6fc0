// Differences: every account may do everything, as a super user does on the real broker.
#include <fmt/core.h>

#include <algorithm>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {

void check_signature(const Request& request) {
  const auto& accounts = request.broker.model.settings.accounts;
  if (accounts.empty()) {
    return;
  }
  const std::string_view access_key = request.frame.get("AccessKey");
  if (access_key.empty()) {
    throw model::Refusal(model::Code::no_permission, "username cannot be null.");
  }
  const std::string* secret = model::find_named(accounts, access_key);
  if (secret == nullptr) {
    throw model::Refusal(model::Code::no_permission, fmt::format("User:{} is not found.", access_key));
  }

  // Clients before 4.9.4 add this field after signing.
  constexpr int32_t signs_every_field_since = 401;
  const bool is_old = request.frame.version < signs_every_field_since;
  auto fields = request.frame.fields;
  std::ranges::sort(fields);
  std::string content;
  for (const auto& [key, value] : fields) {
    if (key != "Signature" && !(is_old && key == "_UNIQUE_KEY_QUERY")) {
      content += value;
    }
  }
  content += request.frame.body.view();
  if (request.frame.get("Signature") != to_base64(hmac_sha1(*secret, content))) {
    throw model::Refusal(model::Code::no_permission, "check signature failed.");
  }
}

}  // namespace rmqconform::broker
