#include "harness/explore/idle_tests.hpp"

#include "harness/explore/role_steps.hpp"

namespace rmqconform::explore {
namespace {

bool has_own_cache(const Role& role) {
  return (has_listener(role.kind) || role.kind == ClientKind::pull) && role.mode != "broadcast" && role.mode != "trace";
}

// More than a client caches for one queue.
void fill_the_cache(Draft& draft, const Role& role) {
  JsonObject message{{"topic", draft.topic}, {"body", draft.topic + "-{n}"}, {"tag", "blocks"}};
  message.insert({{is_lite(role.kind) ? "lite_topic" : draft.is_ordered ? "message_group" : "keys", lite_topic}});
  if (has_own_cache(role)) {
    const int64_t count = draft.consumer_options.contains("cache_messages") ? 200 : 1200;
    draft.steps.push_back(JsonObject{{"server", JsonObject{{"inject", message}}}, {"repeat", count}});
  }
}

void start_with_usual_timers(Draft& draft, const Role& role) {
  start_in_role(draft, role,
                {{"timers", JsonObject{{"route_ms", 30'000}, {"heartbeat_ms", 30'000}, {"persist_ms", 5000}}}});
}

}  // namespace

void stay_idle(RoleDrafts& all) {
  const auto measure = [&](const char* state) { all.add({{"idle_ms", 700}, {"as", state}}); };
  all.for_each([](Draft& draft, const Role& role) {
    if (has_own_cache(role)) {
      draft.listener = {JsonObject{{"where", JsonObject{{"tag", "blocks"}}}, {"hold", true}}};
    }
    if (role.kind == ClientKind::push) {
      draft.use_small_cache();
    }
    start_with_usual_timers(draft, role);
  });
  use_briefly(all);
  measure("idle");
  all.for_each(fill_the_cache);
  all.add({{"quiet_ms", 1500}});
  measure("blocked");
  all.add({{"settle", JsonObject()}});
  all.for_each([](Draft& draft, const Role& role) {
    if (!role.is_producer() && !draft.is_grpc) {
      draft.server("member", JsonObject{{"group", draft.group_name()}, {"client_id", "0-first"}});
    }
  });
  all.add({{"quiet_ms", 500}});
  measure("fewer-queues");
  all.expect_trouble();
  all.for_each([](Draft& draft, const Role&) {
    add_fault_on_topic(draft, "receive", {{"status", "SYSTEM_ERROR"}});
    draft.inject_into_every_queue();
  });
  measure("refused");
  all.server("lift", JsonObject());
  all.for_each([](Draft& draft, const Role& role) {
    if (!role.is_producer() && !is_lite(role.kind)) {
      draft.call(0, {{"unsubscribe", JsonObject{{"topic", draft.topic}}}});
    }
  });
  measure("unsubscribed");
  all.for_each_at_once(close_every_client);
  measure("closed");
}

// A client may take another path when its first attempts to recover have failed.
void idle_without_server(RoleDrafts& all) {
  all.for_each(start_with_usual_timers);
  use_briefly(all);
  all.server("stop", JsonObject{{"node", all.server_node}});
  all.add({{"idle_ms", 700}, {"as", "server-down"}});
  all.add({{"quiet_ms", 6000}});
  all.add({{"idle_ms", 700}, {"as", "still-down"}});
  all.server("start", JsonObject{{"node", all.server_node}});
  all.add({{"quiet_ms", 3000}});
  all.add({{"idle_ms", 700}, {"as", "server-back"}});
}

// A close may wait for the open polls, and then for the listeners.
void idle_while_closing(RoleDrafts& all) {
  all.for_each([](Draft& draft, const Role& role) {
    draft.listener = {JsonObject{{"hold", true}}};
    start_with_usual_timers(draft, role);
  });
  use_briefly(all);
  all.for_each([](Draft& draft, const Role&) {
    add_fault_on_topic(draft, "receive", {{"hold", true}});
    // These end the polls that are open, so that the next ones are held.
    draft.inject_into_every_queue();
  });
  all.add({{"quiet_ms", 700}});
  all.for_each([](Draft& draft, const Role&) { draft.close(0, {{"background", true}, {"may_fail", true}}); });
  all.add({{"idle_ms", 700}, {"as", "awaits-polls"}});
  all.server("lift", JsonObject());
  all.server("release", JsonObject());
  all.add({{"quiet_ms", 1500}});
  all.add({{"idle_ms", 700}, {"as", "awaits-listeners"}});
}

void idle_while_paused(RoleDrafts& all) {
  all.for_each(start_with_usual_timers);
  use_briefly(all);
  all.for_each([](Draft& draft, const Role&) {
    draft.call(0, {{"pause", JsonObject()}});
    draft.inject_into_every_queue();
  });
  all.add({{"idle_ms", 700}, {"as", "paused"}});
}

void idle_while_all_is_refused(RoleDrafts& all) {
  all.for_each(start_with_usual_timers);
  use_briefly(all);
  all.server("fault", JsonObject{{"on", "*"}, {"optional", true}, {"do", JsonObject{{"status", "SYSTEM_ERROR"}}}});
  all.for_each([](Draft& draft, const Role&) { draft.inject_into_every_queue(); });
  all.add({{"idle_ms", 700}, {"as", "refused"}});
  all.add({{"quiet_ms", 22'000}});
  all.add({{"idle_ms", 700}, {"as", "still-refused"}});
}

void idle_between_stuck_messages(RoleDrafts& all) {
  all.for_each([](Draft& draft, const Role& role) {
    draft.listener = {JsonObject{{"where", JsonObject{{"tag", "blocks"}}}, {"hold", true}}};
    start_with_usual_timers(draft, role);
    for (const auto& [tag, count] : {std::pair("blocks", 1), {"passes", 2100}, {"blocks", 1}}) {
      const JsonObject message{
          {"topic", draft.topic}, {"body", std::to_string(draft.steps.size()) + "-{n}"}, {"tag", tag}};
      draft.steps.push_back(JsonObject{{"server", JsonObject{{"inject", message}}}, {"repeat", count}});
    }
    draft.steps.push_back(JsonObject{{"wait", JsonObject{{"delivered", "*"}, {"where", JsonObject{{"tag", "blocks"}}}}},
                                     {"count", 2},
                                     {"may_fail", true},
                                     {"at_most_ms", 20'000}});
  });
  all.add({{"idle_ms", 700}, {"as", "far-apart"}});
  all.add({{"settle", JsonObject()}});
}

}  // namespace rmqconform::explore
