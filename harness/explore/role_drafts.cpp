#include "harness/explore/role_drafts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/explore/client_options.hpp"

namespace rmqconform::explore {
namespace {

void take_role(Draft& draft, const Role& role) {
  if (!role.is_producer()) {
    draft.use_consumer(role.kind);
  }
  if (role.mode == "ordered") {
    draft.use_order();
  } else if (role.mode == "pop") {
    draft.consumer_options["pop"] = draft.group["pop"] = true;
  } else if (role.mode == "broadcast") {
    draft.consumer_options["broadcast"] = true;
  } else if (role.mode == "options") {
    use_stateful_options(draft);
  } else if (role.mode == "transaction") {
    draft.use_transactions();
  } else if (role.mode == "trace") {
    (role.is_producer() ? draft.producer_options : draft.consumer_options)["trace"] = true;
    draft.cluster["topics"] = JsonObject{{"RMQ_SYS_TRACE_TOPIC", JsonObject{{"queues", 1}}}};
  }
}

}  // namespace

RoleDrafts::RoleDrafts(const Draft& empty, const std::vector<Role>& roles, int64_t copies)
    : random(empty.random), server_node(empty.is_grpc ? "proxy" : "broker-a"), copies_(copies) {
  for (const Role& role : roles) {
    roles_.insert(roles_.end(), static_cast<size_t>(copies), role);
  }
  for (const Role& role : roles_) {
    Draft& draft = drafts_.emplace_back(empty);
    if (drafts_.size() > 1) {
      draft.add_to_names(fmt::format("-r{}", drafts_.size()));
    }
    take_role(draft, role);
  }
}

void RoleDrafts::for_each(const std::function<void(Draft&, const Role&)>& write) {
  for (size_t index = 0; index < roles_.size(); ++index) {
    write(drafts_[index], roles_[index]);
    std::ranges::move(std::exchange(drafts_[index].steps, {}), std::back_inserter(steps_));
  }
}

void RoleDrafts::for_each_at_once(const std::function<void(Draft&, const Role&)>& write,
                                  const std::function<void()>& meanwhile) {
  const size_t first = steps_.size();
  for_each(write);
  const size_t end = steps_.size();
  if (meanwhile) {
    meanwhile();
  }
  for (size_t index = first; index < end && steps_.size() > first + 1; ++index) {
    JsonObject& call = steps_[index].as_object();
    const std::string name = text(call, "as", fmt::format("call-{}", ++calls_in_background_));
    const int64_t limit_ms = call.contains("drain") ? 25'000 : 90'000;
    JsonObject join{{"join", name}, {"may_fail", flag(call, "may_fail")}, {"within_ms", limit_ms}};
    call.insert({{"as", name}, {"background", true}});
    add(std::move(join));
  }
}

void RoleDrafts::server(const std::string& command, Json arguments) {
  add({{"server", JsonObject{{command, std::move(arguments)}}}});
}

void RoleDrafts::measure_rounds(int64_t rounds, const std::function<void()>& write) {
  measures_leaks_ = true;
  JsonArray before = std::exchange(steps_, {});
  write();
  JsonArray round = std::exchange(steps_, std::move(before));
  add({{"loop", std::move(round)}, {"repeat", rounds}, {"measure", true}, {"within_ms", 20'000}});
  if (!known_leaks.empty()) {
    steps_.back().as_object()["known_leaks"] = JsonArray(known_leaks.begin(), known_leaks.end());
  }
}

void RoleDrafts::expect_trouble() {
  std::ranges::for_each(drafts_, [](Draft& draft) { draft.has_trouble = true; });
}

Json RoleDrafts::finish() const {
  JsonObject cluster;
  for (const Draft& draft : drafts_) {
    for (const auto& [key, value] : draft.description()) {
      if (Json& joined = cluster.emplace(key, value).first->value(); joined.is_object()) {
        joined.as_object().insert(value.as_object().begin(), value.as_object().end());
      }
    }
  }
  JsonObject source{{"harm", "hang"}, {"cluster", std::move(cluster)}};
  const bool is_traced = std::ranges::count(roles_, "trace", &Role::mode) > 0;
  if (is_traced && measures_leaks_) {
    // With the slow reply, the rounds that confirm a leak take over two minutes.
    source["waive"] = JsonObject{{"traced-once", "A quick close may lose the last trace. Other tests judge that."}};
  } else if (is_traced) {
    source["faults"].emplace_array().push_back(slow_unregister());
  }
  source["steps"] = steps_;
  if (!checks.empty()) {
    source["checks"] = checks;
  }
  return source;
}

}  // namespace rmqconform::explore
