#include "harness/explore/process_tests.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "harness/explore/client_options.hpp"
#include "harness/explore/idle_tests.hpp"
#include "harness/explore/leak_tests.hpp"
#include "harness/explore/role_steps.hpp"

namespace rmqconform::explore {
namespace {

void end_by_itself(RoleDrafts& all) {
  all.for_each(start_plainly);
  use_briefly(all);
  all.for_each_at_once(close_every_client);
  all.add({{"exit", "main"}, {"within_ms", 20'000}});
}

// A client may start a thread or a timer only when it first has to repeat something.
void end_after_refusals(RoleDrafts& all) {
  all.for_each(add_failing_listener);
  all.for_each(start_plainly);
  use_through_refusals(all);
  all.add({{"settle", JsonObject()}});
  all.add({{"idle_ms", 700}});
  all.for_each_at_once(close_every_client);
  all.add({{"quiet_ms", 3500}});
  all.add({{"exit", "main"}, {"within_ms", 20'000}});
}

void stay_silent(RoleDrafts& all) {
  all.for_each(start_plainly);
  use_briefly(all);
  all.for_each_at_once(close_every_client);
  // The clients' timers for routes, heartbeats and lite subscriptions take up to 30 s.
  all.add({{"quiet_ms", 31'000}});
}

// The connections to a server that has left the route must end too.
void close_after_move(RoleDrafts& all) {
  bool has_fast_routes = false;
  all.for_each([&](Draft& draft, const Role& role) {
    has_fast_routes = draft.can("fast_routes");
    draft.use_two_brokers(true);
    draft.brokers = {"broker-a"};
    draft.topic_settings["brokers"] = JsonArray{"broker-a"};
    start_plainly(draft, role);
  });
  use_briefly(all);
  all.for_each([](Draft& draft, const Role&) {
    draft.server("topic", JsonObject{{"name", draft.topic}, {"brokers", JsonArray{"broker-b"}}});
  });
  all.add({{"quiet_ms", has_fast_routes ? 2000 : 32'000}});
  all.for_each_at_once(close_every_client);
  all.add({{"quiet_ms", 3500}});
}

void end_while_listeners_run(RoleDrafts& all) {
  all.for_each([](Draft& draft, const Role& role) {
    draft.listener = {JsonObject{{"where", JsonObject{{"tag", "slow"}}}, {"delay_ms", 1500}}};
    start_plainly(draft, role);
  });
  use_briefly(all);
  all.for_each([](Draft& draft, const Role&) { draft.inject_tagged("slow"); });
  all.add({{"quiet_ms", 400}});
  all.for_each_at_once(close_every_client);
  all.add({{"quiet_ms", 3000}});
  all.add({{"exit", "main"}, {"within_ms", 30'000}});
}

void handle_volume(RoleDrafts& all) {
  constexpr int64_t batches = 4;
  const int64_t count = all.size() == 1 ? 3000 : 800;
  all.for_each([](Draft& draft, const Role& role) {
    draft.use_two_brokers(false);
    draft.queues["Refunds"] = 1;
    // The small messages never fill this cache, unless the client counts them wrongly.
    if (role.kind == ClientKind::push && draft.can("cache_limits")) {
      draft.consumer_options["cache_mib"] = 1;
    }
    start_in_bulk(draft, role);
  });
  all.expect_trouble();
  for (int64_t batch = 1; batch <= batches; ++batch) {
    all.for_each_at_once([&](Draft& draft, const Role&) {
      send_in_bulk(
          draft,
          {{"count", count}, {"threads", 8}, {"mode", draft.can("send_async") && batch % 2 == 0 ? "async" : "sync"}});
      draft.call(0, {{batch % 2 == 1 ? "subscribe" : "unsubscribe", JsonObject{{"topic", "Refunds"}}}});
    });
    all.for_each([&](Draft& draft, const Role&) {
      if (batch == 2 && !draft.is_ordered && draft.can("fast_routes")) {
        draft.server("topic", JsonObject{{"name", draft.topic}, {"queues", 3}});
      }
    });
  }
  all.add({{"settle", JsonObject()}});
}

// Many threads change the subscriptions while others poll.
void change_subscriptions_in_a_race(RoleDrafts& all) {
  all.for_each([](Draft& draft, const Role& role) {
    draft.queues["Refunds"] = 1;
    start_without_records(draft, role);
    add_fault_on_topic(draft, "receive", {{"status", "MESSAGE_NOT_FOUND"}});
  });
  all.expect_trouble();
  all.for_each([](Draft& draft, const Role&) {
    draft.call(0, {{"drain", JsonObject{{"threads", 8}, {"wait_ms", 5000}}}, {"background", true}});
  });
  for (int round = 0; round < 20; ++round) {
    all.for_each_at_once([](Draft& draft, const Role&) {
      for (const char* call : {"subscribe", "unsubscribe"}) {
        draft.call(0, {{call, JsonObject{{"topic", "Refunds"}}}, {"repeat", 300}});
      }
    });
  }
}

// 36,000 messages turn a signed counter of 16 bits negative.
void send_very_many(RoleDrafts& all) {
  all.for_each([](Draft& draft, const Role&) {
    draft.queues[draft.topic] = 3;
    draft.start_producer();
    draft.call(0, {{"send_many", JsonObject{{"count", 3000}, {"threads", 8}}}})
        .insert({{"repeat", 12}, {"within_ms", 60'000}});
  });
}

// A client counts the bytes in its cache, and by default stops pulling at 100 MiB or less. The count must not drift.
void shrink_large_messages(RoleDrafts& all) {
  constexpr int64_t messages = 28;
  all.for_each([](Draft& draft, const Role& role) {
    const int64_t body_bytes = draft.can("cache_limits") ? 100'000 : 4'000'000;
    draft.use_small_cache();
    draft.queues[draft.topic] = 1;
    draft.listener = {JsonObject{{"hold", true}}};
    start_plainly(draft, role);
    const std::string consumer = draft.clients[0].name;
    for (int64_t count = 1; count <= messages; ++count) {
      draft.inject();
      draft.steps.back().at_pointer("/server/inject/0").as_object()["body_size"] = body_bytes;
      draft.steps.push_back(
          JsonObject{{"wait", JsonObject{{"delivered", consumer}}}, {"count", count}, {"within_ms", 20'000}});
      draft.call(0, {{"edit", JsonObject{{"body", "small"}}}, {"inside", consumer}});
      draft.call(0, {{"unblock", JsonObject()}});
    }
  });
  all.add({{"settle", JsonObject()}});
}

// Two clients with default settings, in two processes, of which one is then killed.
void keep_apart(RoleDrafts& all) {
  all.for_each([](Draft& draft, const Role& role) {
    draft.consumer_options["default_identity"] = draft.producer_options["default_identity"] = true;
    draft.queues[draft.topic] = 4;
    start_plainly(draft, role);
    start_in_role(draft, role, {{"process", "second"}});
  });
  all.for_each([&](Draft& draft, const Role& role) {
    // Broadcast consumers share no queues, and may share an id to find their offsets file again.
    if (!role.is_producer() && role.mode != "broadcast" && all.checks.empty()) {
      all.checks.push_back(
          JsonObject{{"name", "two-ids"},
                     {"wire", draft.is_grpc ? "settings" : "heartbeat"},
                     {"where", JsonObject{{draft.is_grpc ? "group" : "consumers.group", draft.group_name()}}},
                     {"distinct", parse_json(R"({"client_id": {"min": 2}})")}});
    }
  });
  all.add({{"quiet_ms", 1500}});
  // Ids that are made of a counter and the time collide only if both agree.
  for (const size_t producer : {0U, 1U, 0U, 1U}) {
    all.for_each([&](Draft& draft, const Role& role) { role.is_producer() ? void(draft.send(producer)) : void(); });
  }
  for (const size_t producer : {0U, 1U}) {
    all.for_each([&](Draft& draft, const Role& role) {
      role.is_producer() ? void(draft.send(producer)) : draft.inject_into_every_queue();
    });
    all.add({{"settle", JsonObject()}});
    if (producer == 0) {
      all.add({{"kill", "main"}});
    }
  }
}

// A later process must not go on from the offsets file of one that still runs.
void keep_offsets_apart(RoleDrafts& all) {
  all.for_each([](Draft& draft, const Role& role) {
    draft.consumer_options.insert({{"default_identity", true}, {"from", "first"}});
    draft.inject();
    start_plainly(draft, role);
    // Longer than the timer that writes the offsets.
    draft.steps.push_back(JsonObject{{"quiet_ms", 12'000}});
    start_in_role(draft, role, {{"process", "second"}});
    draft.steps.push_back(
        JsonObject{{"wait", JsonObject{{"delivered", draft.clients.back().name}}}, {"within_ms", 25'000}});
  });
}

std::vector<Role> roles_of(const Draft& draft) {
  std::vector<Role> roles;
  const auto add = [&](bool fits, Role role) { roles.insert(roles.end(), fits ? 1 : 0, role); };
  for (const char* mode : {"", "refused", "unanswered", "unrouted"}) {
    add(draft.can("producer"), {ClientKind::producer, mode});
  }
  std::ranges::for_each(draft.consumer_kinds(), [&](ClientKind kind) { add(true, {kind}); });
  add(draft.can("push") && (draft.is_grpc || draft.can("orderly")), {ClientKind::push, "ordered"});
  for (const char* mode : {"pop", "broadcast", "trace"}) {
    add(draft.can("push") && draft.can(mode), {ClientKind::push, mode});
  }
  for (const char* mode : {"trace", "transaction"}) {
    add(draft.can("producer") && draft.can(mode), {ClientKind::producer, mode});
  }
  for (const ClientKind kind : {ClientKind::producer, ClientKind::push}) {
    add(has_stateful_options(draft, kind), {kind, "options"});
  }
  return roles;
}

bool is_client(const Role& role) {
  return role.mode != "refused" && role.mode != "unanswered" && role.mode != "unrouted";
}
bool is_untraced(const Role& role) {
  return is_client(role) && role.mode != "trace";
}
bool is_basic(const Role& role) {
  return role.mode.empty();
}
bool is_topic_consumer(const Role& role) {
  return !role.is_producer() && !is_lite(role.kind) && role.mode != "trace";
}
bool is_listener(const Role& role) {
  return has_listener(role.kind) && is_untraced(role);
}
bool has_transactions(const Role& role) {
  return role.mode == "transaction";
}

struct Family {
  ProcessTest test;
  std::string_view needs;
  bool (*fits)(const Role&);
};

}  // namespace

std::vector<ProcessTest> process_tests(const Draft& draft) {
  const auto families = std::to_array<Family>({
      {{"starts", "no-leak", false, start_and_close_often, 3}, "usage", is_client},
      {{"failed-starts", "no-leak", false, fail_to_start_often, 3}, "usage", is_basic},
      {{"closed", "silent-after-close", false, stay_silent}, "", is_client},
      {{"idle", "no-spin", false, stay_idle}, "usage", is_client},
      {{"restarts", "no-leak", false, restart_server_often}, "usage bulk", is_basic},
      {{"resubscribes", "no-leak", false, resubscribe_often},
       "usage bulk",
       [](const Role& role) { return !role.is_producer() && is_untraced(role); }},
      {{"troubled-starts", "no-leak", false, start_and_fail_often, 3}, "usage", is_untraced},
      {{"all-refused", "no-spin", false, idle_while_all_is_refused}, "usage", is_untraced},
      {{"exit", "exits-by-itself", false, end_by_itself}, "exit", is_client},
      {{"troubled-exit", "exits-by-itself", false, end_after_refusals}, "exit usage", is_untraced},
      {{"identity", "makes-progress", false, keep_apart},
       "default_identity",
       [](const Role& role) { return is_untraced(role) && !is_lite(role.kind); }},
      {{"offsets-files", "makes-progress", false, keep_offsets_apart},
       "default_identity",
       [](const Role& role) { return role.mode == "broadcast"; }},
      {{"moved", "disconnects-after-close", false, close_after_move},
       "",
       [](const Role& role) { return is_basic(role) && !is_lite(role.kind); }},
      {{"paused-push", "no-spin", false, idle_while_paused},
       "usage remoting",
       [](const Role& role) { return role.kind == ClientKind::push && is_untraced(role); }},
      {{"paused-pull", "no-spin", false, idle_while_paused},
       "usage remoting",
       [](const Role& role) { return role.kind == ClientKind::pull; }},
      {{"server-down", "no-spin", false, idle_without_server}, "usage", is_basic},
      {{"closing", "no-spin", false, idle_while_closing}, "usage", is_listener},
      {{"empty-polls", "no-leak", false, poll_often_in_vain}, "usage bulk", is_topic_consumer},
      {{"refused-polls", "no-leak", false, refuse_polls_often}, "usage bulk", is_topic_consumer},
      {{"lost-polls", "no-leak", false, let_polls_time_out},
       "usage bulk",
       [](const Role& role) { return role.kind == ClientKind::simple; }},
      {{"failed-deliveries", "no-leak", false, fail_deliveries_often}, "usage", is_listener},
      {{"transactions", "no-leak", false, end_transactions_often}, "usage", has_transactions},
      {{"checks", "no-leak", false, check_transactions_often}, "usage", has_transactions},
      {{"stuck", "no-spin", false, idle_between_stuck_messages},
       "usage remoting",
       [](const Role& role) { return role.kind == ClientKind::push && is_basic(role); }},
      {{"busy-exit", "exits-by-itself", false, end_while_listeners_run}, "exit", is_listener},
      // It comes first of the heavy ones, because its stall takes longest to show.
      {{"edits", "makes-progress", true, shrink_large_messages},
       "acting",
       [](const Role& role) { return role.kind == ClientKind::push && is_basic(role); }},
      {{"volume", "makes-progress", true, handle_volume}, "bulk producer", is_topic_consumer},
      {{"sends", "no-leak", true, send_often},
       "usage bulk",
       [](const Role& role) { return role.is_producer() && !has_transactions(role); }},
      {{"deliveries", "no-leak", true, deliver_often}, "usage bulk producer", is_topic_consumer},
      {{"refused-acks", "no-leak", true, refuse_answers_often}, "usage bulk producer grpc", is_topic_consumer},
      {{"races", "no-crash", true, change_subscriptions_in_a_race},
       "bulk",
       [](const Role& role) { return role.kind == ClientKind::simple; }},
      {{"many-sends", "no-crash", true, send_very_many},
       "bulk",
       [](const Role& role) { return role.is_producer() && is_basic(role); }},
  });
  std::vector<ProcessTest> tests;
  for (Family family : families) {
    std::ranges::copy_if(roles_of(draft), std::back_inserter(family.test.roles), family.fits);
    if (!family.test.roles.empty() &&
        std::ranges::all_of(split(family.needs, ' '), [&](std::string_view one) { return draft.can(one); })) {
      tests.push_back(std::move(family.test));
    }
  }
  return tests;
}

}  // namespace rmqconform::explore
