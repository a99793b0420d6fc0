#pragma once

#include <vector>

#include "fakes/account/cluster_state.hpp"

// Where the traffic leaves each group.
namespace rmqconform::account {

// Adds the skipped messages to `findings`, and the waiting ones to `report`.
void conclude_groups(const ClusterState& state, FindingList& findings, Report& report);

std::vector<QueueProgress> queue_progress(const ClusterState& state);

// The message's fate at the broker, and then for each group that reads its topic or is among `receivers`.
std::vector<Fate> fates_of(const ClusterState& state, std::string_view id, const std::set<std::string>& receivers,
                           bool has_gaps);

}  // namespace rmqconform::account
