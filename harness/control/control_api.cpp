#include "harness/control/control_api.hpp"

#include "base/errors.hpp"
#include "fakes/net/port.hpp"
#include "harness/control/guard.hpp"
#include "harness/control/routes.hpp"

namespace rmqconform::control {

ControlApi::ControlApi(Cluster& cluster, const ControlOptions& options)
    : cluster_(cluster), account_(cluster, options.account) {
  if (options.token.empty() && !net::is_loopback(options.address.host)) {
    throw UserError("the control API needs a token (--token or RMQCONFORM_TOKEN) to listen on " + options.address.host +
                    ", which is not loopback");
  }
  try {
    server_ = std::make_unique<HttpServer>(options.address, [this, options](const Request& request) {
      auto refusal = refusal_of(request, options.token);
      if (!refusal && request.method != "GET" && options.before_change) {
        options.before_change();
      }
      return refusal ? std::move(*refusal) : route(cluster_, account_, request);
    });
  } catch (const UserError& error) {
    throw UserError(std::string("the control API ") + error.what());
  }
}

std::string ControlApi::url() const {
  return "http://" + Address{net::host_to_connect_to(server_->address().host), server_->address().port}.to_string();
}

JsonObject ControlApi::addresses() const {
  JsonObject addresses = addresses_of(cluster_);
  addresses["control"] = url();
  return addresses;
}

}  // namespace rmqconform::control
