#include <gmock/gmock.h>

#include "base/files.hpp"
#include "fakes/cluster/cluster.hpp"
#include "fakes/probe/remoting_client.hpp"
#include "harness/cli/served_cluster.hpp"
#include "harness/cli/test_process.hpp"

namespace rmqconform::cli {
namespace {

struct ServeProcess : TestProcess {
  explicit ServeProcess(const std::vector<std::string>& arguments)
      : TestProcess({"serve", "--free-ports", "--until-stdin-closes"}, arguments) {}
};

TEST(Serve, PrintsItsAddressesAndServesWhatTheFlagsName) {
  ServeProcess serve(
      {"--cluster", "Shop", "--broker", "east", "--topic", "Orders:FIFO", "--advertise", "east=mq.invalid:20911"});
  EXPECT_THAT(serve.first_line,
              testing::MatchesRegex(R"(\{"nameserver":"127\.0\.0\.1:[0-9]+","brokers":\["mq\.invalid:20911"\],)"
                                    R"("proxy":"127\.0\.0\.1:[0-9]+","proxy_remoting":"127\.0\.0\.1:[0-9]+",)"
                                    R"("control":"http://127\.0\.0\.1:[0-9]+"\})"));
  probe::RemotingClient nameserver(text(parse_json(serve.first_line), "nameserver"));
  EXPECT_THAT(std::string(nameserver.call(probe::route_request("Orders")).body.view()),
              testing::AllOf(testing::HasSubstr("\"Shop\""), testing::HasSubstr("\"east\""),
                             testing::HasSubstr("mq.invalid:20911")));
  EXPECT_EQ(nameserver.call(probe::route_request("Ordres")).code, 17);
  EXPECT_EQ(nameserver.call(probe::route_request("TBW102")).code, 17);
  EXPECT_EQ(serve.stop(SIGINT), 0);
}

TEST(Serve, EndsWithItsStandardInputOnlyIfAsked) {
  ServeProcess asked({});
  ASSERT_EQ(write(asked.standard_input.get(), "ignored\n", 8), 8);
  EXPECT_EQ(probe::RemotingClient(text(parse_json(asked.first_line), "nameserver")).call({.code = 106}).code, 0);
  asked.standard_input = Descriptor();
  EXPECT_EQ(asked.stop(0), 0);

  TestProcess plain({"serve", "--free-ports"}, {});
  plain.standard_input = Descriptor();
  EXPECT_EQ(probe::RemotingClient(text(parse_json(plain.first_line), "nameserver")).call({.code = 106}).code, 0);
}

TEST(Serve, TakesTheClusterAndFaultsOfAScenario) {
  const std::string path = testing::TempDir() + "serve " + std::to_string(getpid()) + ".json";
  write_file(path,
             R"({"cluster": {"topics": {"T": {}}}, "faults": [{"on": "send", "times": 1, "do": {"status": 2}}]})");
  const ServeProcess serve({"--scenario", path, "--auto-create"});
  unlink(path.c_str());
  probe::RemotingClient broker(std::string(as_text(parse_json(serve.first_line).at_pointer("/brokers/0"))));
  EXPECT_EQ(broker.call(probe::send_request("T", "one")).code, 2);
  EXPECT_EQ(broker.call(probe::send_request("T", "two")).code, 0);
  EXPECT_EQ(broker.call(probe::send_request("New", "three")).code, 0);
}

TEST(Serve, ReadsABrokerConfAndNamesWhatItIgnores) {
  const std::string path = testing::TempDir() + "broker " + std::to_string(getpid()) + ".conf";
  write_file(path,
             "# Ours\r\nbrokerName = east \r\ndeleteWhen = 04\r\nmaxMessageSize\u00A0=1\r\nbrokerIP1=192.0.2.1\r\n");
  const ServeProcess serve({"--server", "4.9", "--broker-conf", path, "--set", "maxMessageSize=3"});
  EXPECT_THAT(serve.first_line, testing::EndsWith("ignores these settings: deleteWhen, brokerIP1"));
  probe::RemotingClient broker(std::string(as_text(parse_json(serve.next_line()).at_pointer("/brokers/0"))));
  EXPECT_EQ(broker.call(probe::send_request("New", "one")).code, 0);
  EXPECT_EQ(broker.call(probe::send_request("New", "four")).code, 13);

  write_file(path, "\ntraceOn=true # yes\n");
  EXPECT_THAT(ServeProcess({"--broker-conf", path}).first_line,
              testing::ContainsRegex("conf:2: traceOn must be .* a comment needs a line"));
  unlink(path.c_str());
}

TEST(Serve, WarnsAtAFeatureThatAStockBrokerRefuses) {
  const ServeProcess serve({"--topic", "T"});
  probe::RemotingClient(std::string(as_text(parse_json(serve.first_line).at_pointer("/brokers/0"))))
      .call(probe::pull_request("T", "G").set("expressionType", "SQL92"));
  EXPECT_THAT(serve.next_line(), testing::ContainsRegex("warning: .*enablePropertyFilter"));
}

TEST(ClusterFlags, PrintThemselvesWithoutSecrets) {
  const ClusterFlags flags{.server = {.version = "4.9", .settings = {"a=b c", "initAuthenticationUser={}"}},
                           .quick = true,
                           .topics = {"T:fifo"},
                           .token = "hidden"};
  EXPECT_EQ(flags.as_flags({.free_ports = true}),
            " --server 4.9 --set 'a=b c' --topic T:fifo --quick --standard-ports");
}

TEST(Serve, ABadFlagOrABusyPortExitsWithItsCause) {
  const ServeProcess first({});
  const std::string taken = text(parse_json(first.first_line), "proxy");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"--port", "proxy=" + taken.substr(taken.find(':') + 1)},
       "proxy cannot listen on " + taken + ": Address already"},
      {{"--control", taken}, "the control API cannot listen on " + taken},
      {{"--port", "brokr-a=1"}, "unknown node \"brokr-a\""},
      {{"--advertise", "mq.invalid:1"}, "--advertise takes HOST or NODE=HOST:PORT"},
      {{"--server", "3.0"}, "--server takes 4.9 or 5.5"},
      {{"--set", "traceOn"}, "--set takes KEY=VALUE"},
      {{"--server", "4.9", "--topic", "T:lite"}, "RocketMQ 4.9 has no lite topics"},
      {{"--topic", "T:fifi"}, "must be one of"},
      {{"--topic", "no spaces"}, "no spaces"},
      {{"--listen", "mq.invalid"}, "it is not an IP address"}};
  for (const auto& [arguments, cause] : cases) {
    ServeProcess refused(arguments);
    ASSERT_THAT(refused.first_line, testing::HasSubstr(cause));
    EXPECT_EQ(refused.stop(0), 2);
  }
}

}  // namespace
}  // namespace rmqconform::cli
