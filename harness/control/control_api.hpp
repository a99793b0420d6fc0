#pragma once

#include <string>

#include "fakes/cluster/cluster.hpp"
#include "harness/control/http.hpp"

namespace rmqconform::control {

struct ControlOptions {
  Address address{"127.0.0.1", 0};  // Port 0 takes a free one.
  std::string token;                // Needed beyond loopback.
  // Called, from any thread, before a request that may change the cluster or clear its journal.
  std::function<void()> before_change;
};

// A cluster's HTTP API, as docs/reference/control.md describes it. It must not outlive the cluster.
class ControlApi {
 public:
  // Listens once it returns. Throws UserError.
  explicit ControlApi(Cluster& cluster, const ControlOptions& options = {});

  std::string url() const;
  // `nameserver`, `brokers`, `proxy` and `control`, as `serve` prints them.
  JsonObject addresses() const;

 private:
  Cluster& cluster_;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace rmqconform::control
