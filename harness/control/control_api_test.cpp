#include "harness/control/control_api.hpp"

#include <fmt/format.h>

#include <future>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/cluster/cluster_fixture.hpp"
#include "harness/control/routes.hpp"

namespace rmqconform::control {
namespace {

using testing::HasSubstr;

constexpr std::string_view usual_headers = "Host: localhost:8079\r\nContent-Type: application/json\r\n";
constexpr std::string_view busy_rule = R"({"on": "send", "times": 1, "do": {"status": "SYSTEM_BUSY"}})";

struct Answer {
  int64_t status = 0;
  std::string head;
  Json body;
};

std::string address_of(const ControlApi& api) {
  return api.url().substr(std::string_view("http://").size());
}

Answer ask(const ControlApi& api, std::string_view request_line, std::string_view body = {},
           std::string_view headers = usual_headers) {
  probe::Connection connection(address_of(api));
  connection.write(fmt::format("{} HTTP/1.1\r\n{}Connection: close\r\nContent-Length: {}\r\n\r\n{}", request_line,
                               headers, body.size(), body));
  const std::string all = connection.read_to_end();
  const size_t head_size = all.find("\r\n\r\n");
  return {*to_integer(all.substr(9, 3)), all.substr(0, head_size), parse_json(all.substr(head_size))};
}

class Control : public ClusterFixture {
 protected:
  ControlApi api{cluster};
};

TEST_F(Control, AddsCountsAndClearsFaults) {
  EXPECT_EQ(text(ask(api, "POST /faults", busy_rule).body, "id"), "fault-1");
  EXPECT_EQ(send().code, 2);
  EXPECT_EQ(integer(ask(api, "GET /faults/fault-1").body, "hits"), 1);
  ask(api, "POST /faults", busy_rule);
  EXPECT_EQ(ask(api, "DELETE /faults").status, 200);
  EXPECT_EQ(send().code, 0);
  EXPECT_EQ(ask(api, "DELETE /faults/fault-1").status, 404);
}

TEST_F(Control, DrivesTopicsNodesAndTheClock) {
  EXPECT_EQ(text(ask(api, "GET /health").body, "proxy"), cluster.proxy());
  EXPECT_EQ(ask(api, "POST /topics", R"({"name": "A%B"})").status, 200);
  EXPECT_EQ(ask(api, "POST /topics/A%25B/messages", R"({"body": "one"})").status, 200);
  EXPECT_EQ(text(ask(api, "GET /topics/A%25B/messages").body.at(0), "body"), "one");
  EXPECT_EQ(ask(api, "POST /nodes/proxy/stop", "", "Host: [::1]\r\n").status, 200);
  EXPECT_FALSE(flag(ask(api, "POST /commands/nodes").body.at(2), "running"));
  const int64_t before = integer(ask(api, "GET /clock").body, "now_ms");
  EXPECT_GE(integer(ask(api, "POST /clock", R"({"advance_ms": 7200000})").body, "now_ms"), before + 7'200'000);
  EXPECT_EQ(ask(api, "POST /reset").status, 200);
  EXPECT_EQ(ask(api, "GET /topics/A%25B/messages").status, 404);
}

TEST_F(Control, FiltersTheJournalAndWaitsOnIt) {
  send("one");
  send("2");
  const Answer all = ask(api, "GET /journal");
  EXPECT_EQ(all.body.get_array().size(), 2);
  EXPECT_EQ(ask(api, "GET /journal?op=send&body=2&queue=0&tls=false").body.get_array().size(), 1);
  EXPECT_EQ(text(ask(api, "GET /journal?limit=1&where=%7B%22status%22:%22send_ok%22%7D").body.at(0), "body"), "one");
  EXPECT_FALSE(ask(api, "GET /events?event=connected&node=broker-a").body.get_array().empty());

  const std::string later = fmt::format("GET /journal?since={}", integer(all.body.at(1), "reply_seq"));
  EXPECT_THAT(all.head, HasSubstr("X-Journal-Lost: 0"));
  EXPECT_EQ(ask(api, later + "&wait_ms=1").status, 504);
  auto waiting = std::async([&] { return ask(api, later + "&wait_ms=15000&count=2&outcome=answered"); });
  send("three");
  send("four");
  EXPECT_EQ(waiting.get().body.get_array().size(), 2);
}

TEST_F(Control, ALongJournalComesInPiecesAndInOrder) {
  constexpr size_t sends = 1000;
  for (size_t number = 0; number < sends; ++number) {
    send(std::to_string(number));
  }
  for (const char* query : {"GET /journal", "GET /journal?count=3"}) {
    const Answer all = ask(api, query);
    EXPECT_THAT(all.head, testing::Not(HasSubstr("Content-Length")));
    ASSERT_EQ(all.body.get_array().size(), sends);
    for (size_t number = 0; number < sends; ++number) {
      ASSERT_EQ(text(all.body.at(number), "body"), std::to_string(number));
    }
  }
  EXPECT_EQ(ask(api, "GET /journal?limit=900").body.get_array().size(), 900);
  EXPECT_THAT(ask(api, "GET /journal?body=7").head, HasSubstr("Content-Length"));
}

TEST_F(Control, ABadRequestNamesItsCauseAndChangesNothing) {
  const std::vector<std::tuple<const char*, const char*, int, const char*>> cases = {
      {"POST /faults", R"({"on": "send", "do": {"status": "BUSSY"}})", 400, "/do/status"},
      {"POST /faults", R"({"on": "send", "on": "ack", "do": {"drop": true}})", 400, "body:1:"},
      {"POST /faults", "{", 400, "body:1:"},
      {"POST /faults", "[]", 400, "must be a JSON object"},
      {"POST /clock", R"({"advance_ms": -1})", 400, "advance_ms"},
      {"POST /clock", R"({"advance_ms": 9223372036854775807})", 400, "advance_ms"},
      {"POST /clock", R"({"advance": 1})", 400, "unknown key"},
      {"DELETE /faults?id=fault-1", "", 400, "takes no parameters"},
      {"GET /journal?topik=T", "", 400, "unknown field"},
      {"GET /journal?since=x", "", 400, "whole number"},
      {"GET /topics/%RETRY%G/messages", "", 400, "write % as %25"},
      {"POST /nodes/broker-z/stop", "", 404, "unknown node"},
      {"GET /fault", "", 404, "GET /faults"},
      {"GET /reset", "", 405, "POST"},
      {"what is this", "", 400, "not HTTP"}};
  for (const auto& [line, body, status, cause] : cases) {
    const Answer answer = ask(api, line, body);
    EXPECT_EQ(answer.status, status) << line;
    EXPECT_THAT(compact(answer.body), HasSubstr(cause)) << line;
  }
  EXPECT_EQ(command("faults"), JsonArray());
}

TEST_F(Control, RefusesWhatAWebPageCouldSend) {
  const std::string json = "Content-Type: application/json\r\n";
  const std::vector<std::pair<std::string, int>> cases = {
      {"Host: pages.invalid:8079\r\n" + json, 403},
      {"Host: 127.0.0.1.pages.invalid\r\n" + json, 403},
      {json, 403},
      {"Host: localhost\r\nOrigin: null\r\n" + json, 403},
      {"Host: localhost\r\nSec-Fetch-Site: cross-site\r\n" + json, 403},
      {"Host: localhost\r\nContent-Type: text/plain; x=application/json\r\n", 415},
      {"Host: localhost\r\n", 415}};
  for (const auto& [headers, status] : cases) {
    EXPECT_EQ(ask(api, "POST /faults", busy_rule, headers).status, status) << headers;
  }
  EXPECT_EQ(command("faults"), JsonArray());
}

TEST_F(Control, NeedsATokenBeyondLoopbackAndThenChecksIt) {
  EXPECT_THAT([&] { ControlApi(cluster, {.address = {"0.0.0.0", 0}}); },
              testing::ThrowsMessage<UserError>(HasSubstr("needs a token")));
  const ControlApi guarded(cluster, {.token = "secret"});
  EXPECT_EQ(ask(guarded, "GET /health").status, 401);
  EXPECT_EQ(ask(guarded, "GET /health", "", "Authorization: Bearer secre\r\n").status, 401);
  EXPECT_EQ(ask(guarded, "GET /health", "", "Host: mq.invalid\r\nAuthorization: Bearer secret\r\n").status, 200);
}

TEST_F(Control, KeepsAConnectionAliveAndRefusesAHugeBodyUnread) {
  probe::Connection connection(address_of(api));
  connection.write(fmt::format(
      "GET /health HTTP/1.1\r\n{0}\r\nPOST /faults HTTP/1.1\r\n{0}Content-Length: 2000000000\r\n\r\n", usual_headers));
  EXPECT_THAT(connection.read_to_end(), testing::AllOf(HasSubstr("HTTP/1.1 200"), HasSubstr("HTTP/1.1 413")));
}

TEST_F(Control, StopsWhileAClientWaits) {
  auto second = std::make_unique<ControlApi>(cluster);
  probe::Connection waiting(address_of(*second));
  waiting.write(fmt::format("GET /journal?wait_ms=600000 HTTP/1.1\r\n{}\r\n", usual_headers));
  ask(*second, "GET /health");
  second.reset();
  EXPECT_THAT(waiting.read_to_end(), testing::Not(HasSubstr("200")));
}

TEST_F(Control, PagesATopicsMessages) {
  for (int count = 0; count < 1001; ++count) {
    inject(std::to_string(count));
  }
  const Answer first = ask(api, "GET /topics/T/messages");
  ASSERT_EQ(first.body.as_array().size(), 1000);
  const std::string after = "broker-a:" + compact(first.body.at(999).at("log_offset"));
  EXPECT_THAT(first.head, HasSubstr("X-Next-After: " + after));
  const Answer last = ask(api, "GET /topics/T/messages?limit=1&after=" + after);
  EXPECT_EQ(text(last.body.at(0), "body"), "1000");
  EXPECT_THAT(last.head, testing::Not(HasSubstr("X-Next-After")));
  EXPECT_EQ(ask(api, "POST /commands/messages", R"({"topic": "T"})").body.as_array().size(), 1000);
  EXPECT_THAT(text(ask(api, "GET /topics/T/messages?limit=10001").body, "error"), HasSubstr("at most 10000"));
  EXPECT_EQ(ask(api, "GET /topics/Nope/messages").status, 404);
}

TEST_F(Control, ListsTopicsGroupsAndClients) {
  send();
  broker.call(probe::consumer_heartbeat("old", "Pullers", "T"));
  grpc_receive();
  const Json topic = ask(api, "GET /topics").body.at(1);
  EXPECT_EQ(
      compact(topic),
      R"({"name":"T","type":"normal","queues":1,"permission":"rw","routed":true,"brokers":["broker-a"],"messages":1,"delayed":0})");
  const Json groups = ask(api, "GET /groups").body;
  ASSERT_EQ(groups.as_array().size(), 2);
  EXPECT_EQ(integer(groups.at(0), "unacked"), 1);
  EXPECT_EQ(member(groups.at(1), "members"), JsonArray{"old"});
  EXPECT_EQ(groups.at_pointer("/1/queues/0/lag"), 1);
  std::vector<std::string> clients;
  for (const Json& client : as_list(ask(api, "GET /clients").body)) {
    clients.push_back(text(client, "protocol") + compact(member(client, "consumer_groups")));
  }
  EXPECT_THAT(clients, testing::UnorderedElementsAre(R"(remoting["Pullers"])", R"(grpc["G"])"));
  EXPECT_EQ(ask(api, "GET /groups/Nope").status, 404);
}

TEST_F(Control, WaitsForAGroupToCatchUp) {
  const auto cause = [&] { return text(ask(api, "GET /groups/G/caught-up?wait_ms=0").body, "error"); };
  inject("one");
  EXPECT_THAT(cause(), HasSubstr("unknown group"));
  command("group", R"({"name": "G"})");
  EXPECT_THAT(cause(), HasSubstr("subscribed to no topic"));
  auto waiting = std::async(std::launch::async, [&] { return ask(api, "GET /groups/G/caught-up").status; });
  const probe::GrpcResult received = grpc_receive();
  EXPECT_THAT(cause(), HasSubstr("1 unacked"));
  proxy.call("AckMessage", probe::ack_message_request("T", "G", received));
  EXPECT_EQ(waiting.get(), 200);
}

TEST_F(Control, FollowsAMessageByItsKey) {
  const std::string body(1000, 'b');
  broker.call(probe::send_request("T", body, 0, "KEYS\x01order\x02"));
  proxy.call("AckMessage", probe::ack_message_request("T", "G", grpc_receive()));
  fault(busy_rule);
  broker.call(probe::send_request("T", "refused", 0, "KEYS\x01order\x02"));
  const Json found = ask(api, "GET /messages?key=order").body;
  ASSERT_EQ(found.as_array().size(), 2);
  EXPECT_EQ(text(found.at(0), "body"), body);
  EXPECT_EQ(items(found.at(0), "history").size(), 3);
  EXPECT_EQ(found.at_pointer("/0/fates/1/state"), "consumed");
  EXPECT_EQ(found.at_pointer("/1/fates/0/state"), "never_stored");
  EXPECT_EQ(ask(api, "GET /messages?id=" + text(found.at(0), "message_id")).body.at(0), found.at(0));
  EXPECT_EQ(ask(api, "GET /messages").status, 400);
}

TEST_F(Control, TheAccountGivesAVerdictAndStartsAgainAtAReset) {
  const auto account = [&](const std::string& query = {}) { return ask(api, "GET /account" + query).body; };
  send("one");
  EXPECT_EQ(text(account(), "verdict"), "pass");
  fault(busy_rule);
  send("two");
  EXPECT_EQ(integer(account(), "never_stored"), 1);
  EXPECT_THAT(text(account(), "text"), testing::StartsWith("WARN  2 attempted, 1 stored"));
  EXPECT_EQ(text(account("?strict=true"), "verdict"), "fail");

  ask(api, "POST /reset");
  for (const char* body : {"a", "b", "c"}) {
    inject(body);
  }
  broker.call(probe::consumer_heartbeat("c", "G", "T"));
  broker.call(probe::pull_request("T", "G").set("maxMsgNums", 1));
  broker.call(
      wire::Frame{.code = 15}.set("consumerGroup", "G").set("topic", "T").set("queueId", "0").set("commitOffset", 3));
  EXPECT_EQ(integer(account(), "never_stored"), 0);
  EXPECT_EQ(integer(account(), "skipped"), 2);
  EXPECT_EQ(text(account(), "verdict"), "fail") << text(account(), "text");
}

TEST(ControlAccount, CountsWhatTheJournalForgetsOrSaysThatItMissedSome) {
  Cluster small({.description = parse_json(R"({"topics": {"T": {}}})"), .journal_limits = {.entries = 8}});
  ControlApi api(small, {.account = {.whole_run = true}});
  probe::RemotingClient broker(small.brokers().front());
  for (int count = 0; count < 40; ++count) {
    broker.call(probe::send_request("T", std::to_string(count)));
    api.account().since_reset();
  }
  EXPECT_THAT(text(ask(api, "GET /account").body, "text"), testing::StartsWith("PASS  40 attempted"));
  small.command("reset");
  small.between_requests([&] {
    for (int count = 0; count < 9; ++count) {
      small.journal().add(Exchange{.outcome = Outcome::oneway});
    }
  });
  EXPECT_THAT(text(ask(api, "GET /account").body, "text"), HasSubstr("misses part"));
  EXPECT_EQ(api.account().finish().report.totals.stored, 40);
}

TEST_F(Control, AResetTurnsTheClockBack) {
  const auto now_ms = [&] { return integer(ask(api, "GET /clock").body, "now_ms"); };
  const int64_t before = now_ms();
  ask(api, "POST /clock", R"({"advance_ms": 86400000})");
  inject("one");
  const probe::GrpcResult stale = grpc_receive();
  const int32_t held = proxy.begin("ReceiveMessage", probe::receive_message_request("T", "G", 20));
  ASSERT_TRUE(journals(R"({"op": "receive", "outcome": "open"})"));
  ask(api, "POST /reset");
  EXPECT_LT(now_ms(), before + 3'600'000);
  EXPECT_EQ(proxy.finish(held).status(), "MESSAGE_NOT_FOUND");
  EXPECT_EQ(proxy.call("AckMessage", probe::ack_message_request("T", "G", stale)).status(), "OK");
  inject("two");
  ASSERT_EQ(grpc_receive().status(), "OK");
  ask(api, "POST /clock", R"({"advance_ms": 600000})");
  EXPECT_EQ(grpc_receive().status(), "OK");
}

TEST_F(Control, TheOpenApiFileListsEveryRoute) {
  const Json document = ask(api, "GET /openapi.json").body;
  std::vector<std::string> listed;
  for (const auto& path : members(document, "paths")) {
    for (const auto& method : path.value().get_object()) {
      if (method.key() != "parameters") {
        listed.push_back(upper(method.key()) + " " + std::string(path.key()));
      }
    }
  }
  EXPECT_THAT(listed, testing::UnorderedElementsAreArray(route_names()));
  EXPECT_EQ(ask(api, "GET /schemas/rule.schema.json").status, 200);
}

}  // namespace
}  // namespace rmqconform::control
