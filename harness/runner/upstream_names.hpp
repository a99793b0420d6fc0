#pragma once

#include <atomic>
#include <string>

#include "fakes/cluster/cluster.hpp"
#include "harness/scenario/scenario.hpp"

namespace rmqconform {

// One run's share of a real cluster: the topics and groups whose names carry its random mark.
class UpstreamNames {
 public:
  // Throws a UserError if the cluster cannot be reached, or may not be.
  explicit UpstreamNames(const Upstream& upstream);
  // Deletes the share, or says on standard error what is left. Clients must have gone, or they would create it again.
  ~UpstreamNames();
  UpstreamNames(const UpstreamNames&) = delete;
  UpstreamNames& operator=(const UpstreamNames&) = delete;

  // The scenario with names of its own, on the real cluster's brokers. Throws NeedsFake if it cannot run there, or
  // cannot with `mutant`.
  Scenario adapt(const Scenario& scenario, const Mutant* mutant = nullptr);

 private:
  struct Real;
  std::unique_ptr<const Real> real_;
  std::string mark_;
  std::atomic<int> adapted_ = 0;
};

// A real proxy polls for 5 s at least and caches for 20 s. A real broker checks transactions every 30 s, and takes 40 s
// over two retries.
constexpr double upstream_time_scale = 4;

}  // namespace rmqconform
