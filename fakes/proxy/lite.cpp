// SyncLiteSubscription. We have no limit of 5,000 additions a second. A client of an exclusive group that adds a lite
// topic twice keeps it, where the real broker evicts it in favour of itself.
#include <fmt/core.h>

#include <set>

#include "fakes/proxy/handlers.hpp"
#include "fakes/proxy/metadata.hpp"
#include "fakes/proxy/settings.hpp"
#include "fakes/proxy/validation.hpp"

namespace rmqconform::proxy {
namespace {

// A request may name this many more lite topics than the quota, which clients are trusted to keep to.
constexpr int64_t quota_tolerance = 300;

model::LiteOffset lite_offset_of(const v2::OffsetOption& option) {
  using Kind = model::LiteOffset::Kind;
  switch (option.offset_type_case()) {
    case v2::OffsetOption::kPolicy:
      if (option.policy() == v2::OffsetOption::MIN) {
        return {Kind::absolute, 0};
      }
      return {option.policy() == v2::OffsetOption::MAX ? Kind::max : Kind::unchanged};
    case v2::OffsetOption::kOffset:
      return {Kind::absolute, option.offset()};
    case v2::OffsetOption::kTailN:
      return {Kind::back_from_committed, option.tail_n()};
    case v2::OffsetOption::kTimestamp:
      // The real broker ignores it too.
      return {};
    default:
      throw Failure(v2::INTERNAL_SERVER_ERROR, "Unknown OffsetOption type: OFFSETTYPE_NOT_SET");
  }
}

std::vector<model::Eviction> apply_sync(model::LiteSubscriptions& subscriptions, v2::LiteSubscriptionAction action,
                                        const model::LiteChange& change, model::LiteOffset offset) {
  switch (action) {
    case v2::PARTIAL_ADD:
      return subscriptions.add(change, offset);
    case v2::COMPLETE_ADD:
      return subscriptions.replace(change);
    case v2::PARTIAL_REMOVE:
      subscriptions.remove(change);
      return {};
    case v2::COMPLETE_REMOVE:
      subscriptions.remove_client(change.client_id);
      return {};
    default:
      throw Failure(v2::INTERNAL_SERVER_ERROR, "unknown LiteSubscriptionAction: UNRECOGNIZED");
  }
}

void tell_evicted(const Node::AllProxies& proxies, const model::Eviction& eviction) {
  for (const auto& node : proxies) {
    const Session* session = node->sessions.find(eviction.client_id);
    if (session != nullptr && session->tell(unsubscribe_notice(eviction.lite_topic))) {
      return;
    }
  }
}

}  // namespace

v2::TelemetryCommand unsubscribe_notice(const std::string& lite_topic) {
  v2::TelemetryCommand command;
  command.mutable_notify_unsubscribe_lite_command()->set_lite_topic(lite_topic);
  return command;
}

void sync_lite_subscription(const Call& call, const v2::SyncLiteSubscriptionRequest& request,
                            v2::SyncLiteSubscriptionResponse& /*reply*/) {
  validate_topic(request.topic());
  validate_group(request.group());
  const std::set<std::string_view> named(request.lite_topic_set().begin(), request.lite_topic_set().end());
  const model::LiteChange change{
      std::string(call.client_id), request.group().name(), request.topic().name(), {named.begin(), named.end()}};
  model::LiteOffset offset;
  if (request.action() == v2::PARTIAL_ADD) {
    for (const std::string& lite_topic : request.lite_topic_set()) {
      validate_lite_topic(call.state.settings.limits, lite_topic);
    }
    offset = request.has_offset_option() ? lite_offset_of(request.offset_option()) : offset;
  }
  const model::GroupConfig& group = require_group(call.state, change.group, change.parent);
  require_lite_parent(group, change.parent);
  const int64_t quota = lite_subscription_quota(call.state.settings, group);
  if (std::ssize(named) > quota + quota_tolerance) {
    throw Failure(v2::LITE_SUBSCRIPTION_QUOTA_EXCEEDED, fmt::format("lite subscription quota exceeded: {}", quota));
  }
  const TopicView view = look_up_topic(call.state, change.parent);
  require_route(view, change.parent);

  call.node.sessions.refresh(call.client_id).synced_lite_topics = true;
  std::set<model::Eviction> evictions;
  for (const model::RouteEntry& entry : view.route) {
    if (is_readable(entry)) {
      const auto evicted = apply_sync(entry.broker->lite_subscriptions, request.action(), change, offset);
      evictions.insert(evicted.begin(), evicted.end());
    }
  }
  for (const model::Eviction& eviction : evictions) {
    tell_evicted(call.node.proxies, eviction);
  }
}

}  // namespace rmqconform::proxy
