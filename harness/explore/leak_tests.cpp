#include "harness/explore/leak_tests.hpp"

#include "harness/explore/role_steps.hpp"

namespace rmqconform::explore {
namespace {

void go_on_briefly(RoleDrafts& all) {
  all.for_each([](Draft& draft, const Role& role) { role.is_producer() ? void(draft.send(0)) : draft.inject(); });
  all.for_each_at_once([](Draft& draft, const Role& role) {
    if (!role.is_producer()) {
      draft.call(0, {{"drain", JsonObject{{"wait_ms", 1}}}});
    }
  });
}

void poll_often(RoleDrafts& all, const JsonObject& reply, int64_t rounds, int64_t threads) {
  all.for_each([&](Draft& draft, const Role& role) {
    start_without_records(draft, role);
    add_fault_on_topic(draft, "receive", reply);
  });
  all.measure_rounds(rounds, [&] {
    all.for_each_at_once(
        [&](Draft& draft, const Role&) { draft.call(0, {{"drain", JsonObject{{"threads", threads}}}}); });
    all.add({{"quiet_ms", 300}});
  });
}

// A consumer's close may wait for its open polls, which these messages end.
void close_quickly(RoleDrafts& all) {
  all.for_each_at_once(close_every_client, [&] {
    all.add({{"quiet_ms", 100}});
    all.for_each([](Draft& draft, const Role& role) {
      if (!role.is_producer() && !is_simple(role.kind)) {
        draft.inject_into_every_queue();
      }
    });
  });
}

// Among several roles only kept bodies stand out, and fewer messages show those. Smaller leaks show in a role alone.
JsonObject messages_of_a_round(const RoleDrafts& all) {
  return {{"count", all.size() == 1 ? 150 : 70}, {"body_size", 2000}};
}

// For tests that need a listener or a checker, whose messages the driver keeps.
void leave_heap_out(RoleDrafts& all) {
  all.known_leaks.emplace("heap_bytes");
}

}  // namespace

void start_and_close_often(RoleDrafts& all) {
  all.measure_starts([&] {
    start_at_once(all);
    use_briefly(all);
    close_quickly(all);
  });
}

void start_and_fail_often(RoleDrafts& all) {
  all.for_each(add_failing_listener);
  all.measure_starts([&] {
    start_at_once(all);
    use_through_refusals(all);
    close_quickly(all);
  });
}

void fail_to_start_often(RoleDrafts& all) {
  const JsonObject refusal{{"status", all.random.pick({"TOPIC_NOT_FOUND", "SYSTEM_ERROR"})}};
  all.server("fault", JsonObject{{"on", "route"}, {"optional", true}, {"do", refusal}});
  all.expect_trouble();
  all.measure_starts([&] {
    all.for_each_at_once(
        [&](Draft& draft, const Role& role) { start_in_role(draft, role, {{"background", all.size() > 1}}); });
    all.for_each_at_once([](Draft& draft, const Role&) {
      draft.clients.back().may_have_failed = false;
      draft.close_all();
    });
  });
}

void restart_server_often(RoleDrafts& all) {
  all.for_each(start_without_records);
  all.expect_trouble();
  all.measure_rounds(18, [&] {
    all.server("restart", JsonObject{{"node", all.server_node}});
    all.add({{"quiet_ms", 400}});
    go_on_briefly(all);
  });
}

void resubscribe_often(RoleDrafts& all) {
  all.for_each(start_without_records);
  all.expect_trouble();
  all.measure_rounds(18, [&] {
    for (const std::string call : {"unsubscribe", "subscribe"}) {
      all.for_each([&](Draft& draft, const Role& role) {
        if (is_lite(role.kind)) {
          draft.call(0, {{call + "_lite", JsonObject{{"lite_topic", lite_topic}}}});
        } else {
          draft.call(0, {{call, JsonObject{{"topic", draft.topic}}}});
        }
      });
      all.add({{"quiet_ms", 300}});
    }
    go_on_briefly(all);
  });
}

void send_often(RoleDrafts& all) {
  all.for_each([](Draft& draft, const Role& role) {
    if (role.mode == "unanswered") {
      draft.producer_options = {{"request_timeout_ms", 1000}, {"max_attempts", 1}};
      add_fault_on_topic(draft, "send", {{"drop", true}});
    } else if (role.mode == "refused") {
      add_fault_on_topic(draft, "send", {{"status", "SYSTEM_ERROR"}});
    } else if (role.mode == "unrouted") {
      draft.cluster["topics"] = JsonObject{{"Unrouted", JsonObject{{"routed", false}}}};
    }
    draft.start_producer({{"retry", true}});
  });
  all.expect_trouble();
  all.measure_rounds(12, [&] {
    all.for_each_at_once([&](Draft& draft, const Role& role) {
      const bool waits = role.mode == "unanswered";
      JsonObject many = messages_of_a_round(all);
      many["threads"] = waits ? 60 : 4;
      if (waits) {
        many["count"] = 60;
      }
      if (role.mode == "unrouted") {
        many["topic"] = "Unrouted";
      }
      draft.call(0, {{"send_many", many}});
      if (draft.can("send_async")) {
        many["mode"] = "async";
        many["threads"] = 4;
        draft.call(0, {{"send_many", many}});
      }
    });
  });
}

void deliver_often(RoleDrafts& all) {
  all.for_each(start_in_bulk);
  all.measure_rounds(12, [&] {
    all.for_each_at_once([&](Draft& draft, const Role&) { send_in_bulk(draft, messages_of_a_round(all)); });
    all.add({{"settle", JsonObject()}});
  });
}

// `settle` ends the fault.
void refuse_answers_often(RoleDrafts& all) {
  all.for_each(start_in_bulk);
  all.expect_trouble();
  all.measure_rounds(12, [&] {
    all.for_each([](Draft& draft, const Role&) {
      add_fault_on_topic(draft, "ack", {{"status", "INVALID_RECEIPT_HANDLE"}, {"store", true}});
    });
    all.for_each_at_once([&](Draft& draft, const Role&) { send_in_bulk(draft, messages_of_a_round(all)); });
    all.for_each_at_once([](Draft& draft, const Role&) { draft.call(0, {{"drain", JsonObject{{"wait_ms", 300}}}}); });
    all.add({{"settle", JsonObject()}});
  });
}

void poll_often_in_vain(RoleDrafts& all) {
  poll_often(all, {{"status", "MESSAGE_NOT_FOUND"}, {"delay_ms", 8}}, 18, 2);
}

void refuse_polls_often(RoleDrafts& all) {
  poll_often(all, {{"status", all.random.pick({"SYSTEM_BUSY", "TOPIC_NOT_FOUND"})}, {"delay_ms", 2}}, 18, 2);
}

void let_polls_time_out(RoleDrafts& all) {
  all.for_each([](Draft& draft, const Role&) {
    draft.consumer_options["request_timeout_ms"] = draft.consumer_options["await_ms"] = 1000;
  });
  poll_often(all, {{"drop", true}}, 9, 8);
}

void fail_deliveries_often(RoleDrafts& all) {
  leave_heap_out(all);
  all.for_each([](Draft& draft, const Role& role) {
    draft.listener = {JsonObject{{"where", JsonObject{{"tag", "throws"}}}, {"do", "throw"}},
                      JsonObject{{"do", "fail"}}};
    (draft.is_grpc ? draft.group : draft.consumer_options)["max_retries"] = 0;
    start_plainly(draft, role);
  });
  use_briefly(all);
  all.measure_rounds(18, [&] {
    all.for_each([](Draft& draft, const Role&) {
      draft.inject_tagged("throws");
      draft.inject(3);
    });
    all.add({{"quiet_ms", 400}});
  });
}

void end_transactions_often(RoleDrafts& all) {
  all.for_each(start_plainly);
  all.measure_rounds(9, [&] {
    for (const char* resolution : {"commit", "rollback"}) {
      all.for_each([&](Draft& draft, const Role&) {
        JsonObject& step = draft.send(0);
        step["send"] = JsonObject{{"body_size", 4000}};
        step["resolve"] = resolution;
        step["repeat"] = 20;
      });
    }
  });
}

void check_transactions_often(RoleDrafts& all) {
  leave_heap_out(all);
  all.for_each([](Draft& draft, const Role&) {
    draft.start_producer({{"check_back", "unknown"}});
    draft.send(0)["resolve"] = "unknown";
  });
  all.measure_rounds(18, [&] {
    all.for_each([](Draft& draft, const Role&) { draft.send(0)["resolve"] = "unknown"; });
    all.server("push", JsonObject{{"op", "check_transaction"}});
    all.add({{"quiet_ms", 300}});
  });
}

}  // namespace rmqconform::explore
