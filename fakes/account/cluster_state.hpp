#pragma once

#include "fakes/account/pop_tracker.hpp"
#include "fakes/account/transaction_tracker.hpp"

namespace rmqconform::account {

// What the traffic shows of a cluster since its start or its last reset.
struct ClusterState {
  ClusterState(const Options& options, Past past, FindingList& findings)
      : sends(options, catalog, messages, findings),
        transactions(catalog, messages, sends, findings),
        pulls(past, catalog, findings),
        retries(catalog, messages, findings),
        pops(past, catalog, messages, retries, findings) {}

  Catalog catalog;
  MessageTable messages;
  SendTracker sends;
  TransactionTracker transactions;
  PullTracker pulls;
  RetryTracker retries;
  PopTracker pops;
};

}  // namespace rmqconform::account
