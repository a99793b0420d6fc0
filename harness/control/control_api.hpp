#pragma once

#include <string>

#include "fakes/cluster/cluster.hpp"
#include "harness/control/http.hpp"
#include "harness/control/live_account.hpp"

namespace rmqconform::control {

struct ControlOptions {
  Address address{"127.0.0.1", 0};  // Port 0 takes a free one.
  std::string token;                // Needed if other hosts can reach the address.
  // Called, from any thread, before a request that may change the cluster or clear its journal.
  std::function<void()> before_change;
  AccountOptions account;
};

// A cluster's HTTP API, as docs/reference/control.md describes it. It must not outlive the cluster.
class ControlApi {
 public:
  // Listens once it returns. Throws UserError.
  explicit ControlApi(Cluster& cluster, const ControlOptions& options = {});

  std::string url() const;
  // `nameserver`, `brokers`, `proxy`, `proxy_remoting` and `control`, as `serve` prints them.
  JsonObject addresses() const;

  LiveAccount& account() { return account_; }

 private:
  Cluster& cluster_;
  LiveAccount account_;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace rmqconform::control
