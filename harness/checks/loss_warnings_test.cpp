#include "harness/checks/loss_warnings.hpp"

#include <gmock/gmock.h>

#include "harness/checks/verdict.hpp"

namespace rmqconform {
namespace {

// The verdict of one wire check on exchanges that, unless they say otherwise, came a second apart and were granted.
std::string wire_verdict_on(const std::string& check, const std::string& exchanges, bool whole = true) {
  Evidence evidence;
  evidence.whole = whole;
  for (const Json& given : as_list(parse_json("[" + exchanges + "]"))) {
    const auto seq = static_cast<int64_t>(evidence.exchanges.size()) + 1;
    JsonObject exchange = given.get_object();
    exchange.insert({{"seq", seq}, {"time_ms", seq * 1000}, {"from", "client"}, {"outcome", "answered"}});
    exchange.insert({{"status", "OK"}, {"protocol", "remoting"}, {"group", "G"}, {"topic", "T"}});
    evidence.exchanges.emplace_back(std::move(exchange));
  }
  LossWarnings warnings;
  for (const Json& exchange : evidence.exchanges) {
    warnings.add(exchange);
    evidence.traffic.add(exchange);
  }
  const std::vector<CheckResult> results = judge({.checks = warnings.results()}, {}, evidence).checks;
  return std::string(name_of(std::ranges::find(results, check, &CheckResult::name)->verdict));
}

TEST(CausesOfLoss, ASendThatWasNotOk) {
  EXPECT_EQ(wire_verdict_on("sends-ok", R"({"op": "send"})"), "pass");
  EXPECT_EQ(wire_verdict_on("sends-ok", R"({"op": "send", "status": "FLUSH_DISK_TIMEOUT"})"), "warn");
  EXPECT_EQ(wire_verdict_on("sends-ok", R"({"op": "send", "receipts": [{"status": "SYSTEM_BUSY"}]})"), "warn");
  EXPECT_EQ(wire_verdict_on("sends-ok", R"({"op": "send", "status": null, "outcome": "closed"})"), "warn");
  EXPECT_EQ(wire_verdict_on("sends-ok", R"({"op": "send", "status": null, "outcome": "open"})"), "unsupported");
  EXPECT_EQ(wire_verdict_on("sends-ok", R"({"op": "send", "status": null, "incomplete": "reply"})"), "unsupported");
}

TEST(CausesOfLoss, MembersThatSubscribeDifferently) {
  const auto subscriber = [](const std::string& id, const std::string& tags) {
    return R"({"op": "heartbeat", "client_id": ")" + id + R"(", "consumers": [{"group": "G", "subscriptions": [)" +
           R"({"topic": "T", "expression": ")" + tags + R"("}]}]})";
  };
  const std::string first = subscriber("a", "x") + ",";
  EXPECT_EQ(wire_verdict_on("same-subscriptions", first + subscriber("b", "x")), "pass");
  EXPECT_EQ(wire_verdict_on("same-subscriptions", first + subscriber("b", "y")), "warn");
  EXPECT_EQ(wire_verdict_on("same-subscriptions", first + subscriber("a", "y")), "unsupported");
  EXPECT_EQ(wire_verdict_on("same-subscriptions",
                            first + R"({"op": "unregister", "client_id": "a"},)" + subscriber("b", "y")),
            "unsupported");
}

TEST(CausesOfLoss, TwoClientsWithOneId) {
  const auto beat = [](int connection, const std::string& role = R"("consumers": [{"group": "G"}])") {
    return R"({"op": "heartbeat", "client_id": "a", "connection": )" + std::to_string(connection) + ", " + role + "}";
  };
  EXPECT_EQ(wire_verdict_on("unique-client-ids", beat(1) + "," + beat(2)), "pass");
  EXPECT_EQ(wire_verdict_on("unique-client-ids", beat(1) + "," + beat(2) + "," + beat(1)), "warn");
  const std::string tracer = beat(2, R"("producers": ["_INNER_TRACE_PRODUCER-G-CONSUME-1"])");
  EXPECT_EQ(wire_verdict_on("unique-client-ids", beat(1) + "," + tracer + "," + beat(1)), "unsupported");
  EXPECT_EQ(wire_verdict_on("unique-client-ids", R"({"op": "members", "members": ["a", "b"]})"), "pass");
  EXPECT_EQ(wire_verdict_on("unique-client-ids", R"({"op": "members", "members": ["a", "a"]})"), "warn");
}

TEST(WireVerdict, WhatACaptureLacksIsNotJudged) {
  const std::string cut = R"({"op": "change_invisible", "protocol": "grpc", "incomplete": "request"})";
  EXPECT_EQ(wire_verdict_on("fresh-handles", cut), "unsupported");
  EXPECT_EQ(wire_verdict_on("well-formed", cut), "unsupported");
  EXPECT_EQ(wire_verdict_on("fresh-handles", R"({"op": "change_invisible", "protocol": "grpc"})"), "fail");
  EXPECT_EQ(
      wire_verdict_on("fresh-handles", R"({"op": "change_invisible", "protocol": "grpc", "receipt_handle": "h"})"),
      "unsupported");

  // Without the group's Settings this may be a plain consumer of the parent topic.
  const std::string bare_ack = R"({"op": "receive", "messages": [{"lite_topic": "a", "receipt_handle": "h"}]},
                                  {"op": "ack", "protocol": "grpc", "entries": [{"receipt_handle": "h"}]})";
  EXPECT_EQ(wire_verdict_on("lite-topic-kept", bare_ack, false), "unsupported");
  EXPECT_EQ(wire_verdict_on("lite-topic-kept", bare_ack + R"(, {"op": "sync_lite"})", false), "fail");
}

}  // namespace
}  // namespace rmqconform
