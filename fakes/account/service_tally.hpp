#pragma once

#include "fakes/account/account_report.hpp"
#include "fakes/account/exchange_view.hpp"

namespace rmqconform::account {

// Counts what the cluster granted and refused.
class ServiceTally {
 public:
  void add(const ExchangeView& request);
  Service result() const;

 private:
  // How much a refusal tells of why nothing worked.
  enum class Weight : uint8_t { none, upkeep, route, work, credentials };

  Service service_;
  Weight heaviest_ = Weight::none;
  int64_t oneway_ = 0;
  int64_t likely_granted_ = 0;  // Polls that were held to the end, look-ups, and replies that a capture lacks.
};

}  // namespace rmqconform::account
