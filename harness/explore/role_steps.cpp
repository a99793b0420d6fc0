#include "harness/explore/role_steps.hpp"

#include <algorithm>

namespace rmqconform::explore {

void start_in_role(Draft& draft, const Role& role, JsonObject more) {
  role.is_producer() ? draft.start_producer(std::move(more)) : draft.start_consumer(std::move(more));
}

void start_plainly(Draft& draft, const Role& role) {
  start_in_role(draft, role, {});
}

void start_at_once(RoleDrafts& all) {
  const bool is_alone = all.size() == 1;
  all.for_each_at_once([&](Draft& draft, const Role& role) {
    start_in_role(draft, role, is_alone ? JsonObject() : JsonObject{{"background", true}});
  });
  all.for_each([&](Draft& draft, const Role& role) {
    if (is_lite(role.kind) && !is_alone) {
      // A start may return too early for this, which is the subject of lite/settings-come-late.
      draft.call(0, {{"subscribe_lite", JsonObject{{"lite_topic", lite_topic}}}, {"retry", true}});
    }
  });
}

void start_without_records(Draft& draft, const Role& role) {
  draft.consumer_options["bulk"] = true;
  start_plainly(draft, role);
}

void start_in_bulk(Draft& draft, const Role& role) {
  start_without_records(draft, role);
  draft.start_producer();
}

void send_in_bulk(Draft& draft, JsonObject many) {
  if (draft.is_ordered) {
    many["message_groups"] = 16;
    many.erase("mode");
  }
  draft.call(1, {{"send_many", std::move(many)}});
}

void close_every_client(Draft& draft, const Role& /*role*/) {
  draft.close_all();
}

void use_briefly(RoleDrafts& all) {
  all.for_each([](Draft& draft, const Role& role) {
    if (!role.is_producer()) {
      draft.inject();
      return;
    }
    draft.send(draft.clients.size() - 1);
    if (draft.has_transactions) {
      draft.steps.back().as_object()["resolve"] = "unknown";
      draft.server("push", JsonObject{{"op", "check_transaction"}});
      draft.steps.push_back(parse_json(R"({"wait": {"event": "check"}, "may_fail": true, "at_most_ms": 1000})"));
      draft.steps.push_back(JsonObject{{"quiet_ms", 200}});
    } else if (draft.can("send_async") && role.mode != "trace") {
      draft.send(draft.clients.size() - 1, "async");
    }
  });
  all.for_each([](Draft& draft, const Role& role) {
    // A poll returns even if the consumer has no queues yet, and then a test would see none of its pull threads.
    if (role.kind == ClientKind::pull) {
      const JsonObject first_pull{{"wire", "receive"}, {"where", JsonObject{{"topic", draft.topic}}}};
      draft.steps.push_back(JsonObject{{"wait", first_pull}, {"may_fail", true}, {"at_most_ms", 6000}});
    }
    draft.let_consumers_work();
  });
}

void add_failing_listener(Draft& draft, const Role& /*role*/) {
  draft.listener = {
      JsonObject{{"where", JsonObject{{"tag", "fails"}}}, {"times", 2}, {"do", "fail"}, {"delay_ms", 200}}};
}

void use_through_refusals(RoleDrafts& all) {
  use_briefly(all);
  all.expect_trouble();
  std::set<std::string> operations;
  all.for_each([&](Draft& draft, const Role& role) {
    std::ranges::copy(draft.operations(), std::inserter(operations, operations.end()));
    if (!role.is_producer()) {
      draft.inject_tagged("fails", 2);
    }
  });
  // The clients need these to find their queues. Other tests refuse them.
  for (const char* operation : {"route", "heartbeat", "settings", "members", "query_offset", "unregister"}) {
    operations.erase(operation);
  }
  all.add({{"quiet_ms", 100}});
  all.server("fault", JsonObject{{"on", JsonArray(operations.begin(), operations.end())},
                                 {"optional", true},
                                 {"do", JsonObject{{"status", "SYSTEM_ERROR"}}}});
  all.for_each([](Draft& draft, const Role& role) {
    if (role.is_producer()) {
      const bool is_async = draft.can("send_async") && role.mode != "trace";
      draft.send(draft.clients.size() - 1, is_async ? "async" : "sync");
    } else if (!has_listener(role.kind)) {
      draft.let_consumers_work();
    }
  });
  all.add({{"quiet_ms", 500}});
  all.server("lift", JsonObject());
}

void add_fault_on_topic(Draft& draft, const char* operation, const JsonObject& actions) {
  draft.server(
      "fault",
      JsonObject{
          {"on", operation}, {"where", JsonObject{{"topic", draft.topic}}}, {"optional", true}, {"do", actions}});
}

}  // namespace rmqconform::explore
