#include "harness/import/import.hpp"

#include <gmock/gmock.h>

#include <random>

#include "captures/decoding/test_captures.hpp"
#include "fakes/cluster/cluster.hpp"
#include "fakes/probe/grpc_client.hpp"
#include "fakes/probe/remoting_client.hpp"
#include "harness/import/capture_judge.hpp"
#include "harness/scenario/scenario.hpp"

namespace rmqconform::import {
namespace {

using captures::test::all_recordings;
using captures::test::recording;
using testing::HasSubstr;
using testing::Not;

using captures::CaptureSource;
using captures::Redactor;

CaptureSource from_file(const std::filesystem::path& file) {
  return captures::files_source({file});
}

CaptureSource from_exchanges(const std::vector<Exchange>& exchanges, const captures::ReadSummary& summary = {}) {
  return [=](const captures::ReadOptions& /*options*/, const captures::ExchangeSink& sink) {
    std::ranges::for_each(exchanges, sink);
    return summary;
  };
}

ImportInput input_of(const CaptureSource& source, bool reveal = false) {
  Redactor redactor(reveal);
  return read_for_import(source, {}, redactor);
}

Json imported(const CaptureSource& source, bool reveal = false) {
  return import_scenario(input_of(source, reveal), {.source = "test"}).scenario;
}

Report judged(const CaptureSource& source, bool reveal = false) {
  Redactor redactor(reveal);
  Report report{.command = "capture check"};
  judge_capture(source, {}, redactor, report);
  return report;
}

std::string report_of(const CaptureSource& source, bool reveal = false) {
  return compact(to_json(judged(source, reveal)));
}

TEST(CaptureCheck, OnlyTheRecordingOfABugFails) {
  for (const auto& file : all_recordings()) {
    const ScenarioResult result = judged(from_file(file)).scenarios.at(0);
    const std::string name = file.stem().string();
    const bool has_refusals = name.starts_with("flush") || name.starts_with("stored") || name.starts_with("route");
    EXPECT_EQ(name_of(result.verdict), name == "lite-ack-without-topic" ? "fail"
                                       : has_refusals                   ? "warn"
                                                                        : "pass")
        << name;
  }
  EXPECT_THAT(report_of(from_file(recording("lite-ack-without-topic"))), HasSubstr("lite_topic is missing"));
}

TEST(CaptureCheck, NoSoundRecordingFailsWhenItBeginsLateOrIsSnapped) {
  for (const auto& file : all_recordings()) {
    const auto pieces = captures::test::segments_of(file);
    for (size_t quarter = 0; quarter < 4 && file != recording("lite-ack-without-topic"); ++quarter) {
      const auto capture = captures::test::decode_segments(
          {pieces.begin() + static_cast<ptrdiff_t>(pieces.size() * quarter / 4), pieces.end()},
          {.snap_length = quarter == 0 ? 250 : SIZE_MAX});
      const Report report = judged(from_exchanges(capture.exchanges, capture.summary));
      EXPECT_NE(overall_verdict(report), Verdict::fail) << file << " from quarter " << quarter;
    }
  }
}

TEST(CaptureCheck, UnreadBytesAreNoPlainPass) {
  const auto capture =
      captures::test::decode_segments(captures::test::segments_of(recording("tutorial")), {.snap_length = 1000});
  const Report report = judged(from_exchanges(capture.exchanges, capture.summary));
  EXPECT_EQ(overall_verdict(report), Verdict::warn);
  EXPECT_THAT(report.warnings, testing::ElementsAre(testing::StartsWith(
                                   std::to_string(capture.summary.skipped.unread_bytes()) + " bytes that may be")));
}

TEST(Import, RefusesPastItsLimit) {
  Redactor redactor(false);
  EXPECT_THAT([&] { read_for_import(from_file(recording("tutorial")), {}, redactor, 10); },
              testing::ThrowsMessage<UserError>(HasSubstr("--from and --to")));
}

TEST(Import, EveryRecordingGivesAShortScenario) {
  for (const auto& file : all_recordings()) {
    const std::string written = pretty(imported(from_file(file)));
    EXPECT_LE(std::ranges::count(written, '\n'), 80) << file;
    EXPECT_THAT(written, Not(testing::ContainsRegex("127\\.0|192\\.0|testhost|docs-broker|C000020A"))) << file;
  }
}

TEST(Import, WhatTheServerCausedIsARuleAndWhatTheClientCausedIsACheck) {
  EXPECT_EQ(imported(from_file(recording("flush-disk-timeout"))).at_pointer("/faults/0/do"),
            parse_json(R"({"status": "FLUSH_DISK_TIMEOUT", "store": true})"));
  EXPECT_EQ(member(imported(from_file(recording("flush-slave-timeout"))), "faults"), parse_json(R"([{
    "id": "send-flush-slave-timeout", "on": "send", "where": {"topic": "Status"},
    "do": {"status": "FLUSH_SLAVE_TIMEOUT", "delay_ms": 215, "store": true}}])"));
  const Json lite = imported(from_file(recording("lite-ack-without-topic")));
  EXPECT_FALSE(has(lite, "faults"));
  EXPECT_EQ(lite.at_pointer("/checks/0/where/status"), "SYSTEM_ERROR");
  const Json late = imported(from_file(recording("route-not-yet-propagated-grpc")));
  EXPECT_FALSE(has(late, "faults"));
  EXPECT_EQ(late.at_pointer("/cluster/topics/Late/routed"), false);
}

TEST(Import, KeepsAFewOfManyMessagesAndAlwaysTheOneThatWentWrong) {
  Cluster cluster({.description = parse_json(R"({"topics": {"T": {}}})")});
  cluster.command("fault", parse_json(R"({"on": "send", "skip": 30, "times": 1, "do": {"status": "SYSTEM_BUSY"}})"));
  probe::RemotingClient broker(cluster.brokers()[0]);
  for (int number = 1; number <= 40; ++number) {
    broker.call(probe::send_request("T", std::to_string(1000 + number)));
  }
  cluster.command("nodes");
  const Json scenario = imported(from_exchanges(cluster.journal().since(0).exchanges));
  EXPECT_EQ(items(scenario, "steps").size(), 1 + 8 + 1 + 1);
  EXPECT_EQ(scenario.at_pointer("/steps/9/repeat"), 22);
  EXPECT_THAT(text(scenario, "about"), HasSubstr("(31)"));

  // The rule names no stand-in, so the captured program meets it again, at the same send.
  Cluster replay({.description = member(scenario, "cluster")});
  replay.command("fault", scenario.at_pointer("/faults/0"));
  probe::RemotingClient program(replay.brokers()[0]);
  for (int number = 1; number <= 40; ++number) {
    EXPECT_EQ(program.call(probe::send_request("T", std::to_string(1000 + number))).code, number == 31 ? 2 : 0);
  }
}

TEST(Import, InjectsWhatItDidNotSeeSentWithItsSizeAndItsOwnBody) {
  const ClusterOptions options{.description = parse_json(R"({"topics": {"T": {}}})")};
  Cluster captured(options);
  for (const char* body : {"one", "two"}) {
    captured.command("inject", {{"topic", "T"}, {"body", body}, {"body_size", 300}});
  }
  probe::RemotingClient(captured.brokers()[0]).call(probe::pull_request("T", "G"));
  captured.command("nodes");
  const Scenario scenario("s", imported(from_exchanges(captured.journal().since(0).exchanges)));

  Cluster replay(options);
  for (const Json& message : items(scenario.steps.at(0).argument(), "inject")) {
    replay.command("inject", message);
  }
  const Json stored = replay.command("messages", {{"topic", "T"}});
  const JsonArray hashes{member(stored.at(0), "body_hash"), member(stored.at(1), "body_hash")};
  EXPECT_EQ(integer(stored.at(1), "body_size"), 300);
  EXPECT_NE(hashes[0], hashes[1]);
  EXPECT_EQ(scenario.steps.back().source.at_pointer("/wait/where/body_hash"), hashes);
}

TEST(Import, AConsumerOfDeadLettersSubscribesToTheirTopic) {
  Cluster cluster({.description = parse_json(R"({"topics": {"T": {}, "%DLQ%G": {"queues": 1}}})")});
  cluster.command("inject", parse_json(R"({"topic": "%DLQ%G", "body": "dead", "properties": {"RETRY_TOPIC": "T"}})"));
  probe::RemotingClient(cluster.brokers()[0]).call(probe::pull_request("%DLQ%G", "Readers"));
  cluster.command("nodes");
  const Json scenario = imported(from_exchanges(cluster.journal().since(0).exchanges));
  EXPECT_EQ(scenario.at_pointer("/cluster/topics"), parse_json(R"({"%DLQ%G": {}})"));
}

TEST(Import, TakesTheServersVersionFromItsReplies) {
  auto exchanges = captures::load_capture({recording("binary-header")}).exchanges;
  EXPECT_EQ(input_of(from_exchanges(exchanges)).server, ServerVersion::v5_5);
  for (Exchange& exchange : exchanges) {
    for (Bytes& reply : exchange.replies) {
      wire::Frame frame = wire::decode_frame(reply);
      frame.version = 407;
      reply = Bytes(wire::encode_frame(frame));
    }
  }
  EXPECT_EQ(imported(from_exchanges(exchanges)).at_pointer("/cluster/server"), "4.9");
}

TEST(Privacy, PlantedSecretsReachNeitherAReportNorAScenario) {
  const std::string group = "billing_SECRETHOST_corp";
  Cluster cluster({.description = parse_json(R"({"brokers": {"secretbroker-07": {}, "secretbroker-08": {}},
                                                 "topics": {"T": {"queues": 1}}})")});
  cluster.command("fault", parse_json(R"({"on": ["send", "ack"], "do": {"status": "FLUSH_DISK_TIMEOUT", "store": true,
                                          "remark": "secretremark 10.9.8.7"}})"));
  probe::RemotingClient(cluster.nameserver()).call(probe::route_request("T"));
  probe::RemotingClient broker(cluster.brokers()[0]);
  broker.call(probe::consumer_heartbeat("secrethost.corp@77", group, "T"));
  broker.call(probe::consumer_heartbeat("10.9.8.7@78", group, "Audit-10-9-8-7"));
  for (const char* body : {"secretbody one", "secretbody two", "secretbody one"}) {
    wire::Frame send = probe::send_request("T", body, 0, "KEYS\x01secretkey\x02user\x01secretvalue\x02");
    send.set("AccessKey", "secretaccess").set("SecurityToken", "secrettoken");
    broker.call(send);
  }
  probe::GrpcClient grpc(cluster.proxy());
  const int32_t telemetry = grpc.open("Telemetry");
  grpc.write(telemetry, probe::settings_command("SIMPLE_CONSUMER", "T", "Readers"));
  grpc.read(telemetry);
  const auto received =
      grpc.call("ReceiveMessage", probe::receive_message_request("T", "Readers", 5, "secretbroker-07"));
  grpc.call("AckMessage", probe::ack_message_request("T", "Readers", received));
  cluster.command("nodes");
  const CaptureSource source = from_exchanges(cluster.journal().since(0).exchanges);

  const ImportInput evidence = input_of(source);
  const std::string scenario = compact(imported(source));
  const std::string everything =
      report_of(source) + scenario + compact(JsonArray(evidence.exchanges.begin(), evidence.exchanges.end()));
  EXPECT_THAT(lower(everything), Not(testing::ContainsRegex("secret|10[-.]9[-.]8|127\\.0\\.0|7f000001")));
  EXPECT_THAT(everything, HasSubstr("one member subscribes to"));
  // Sizes and equalities stay.
  const std::string rest = R"(............","keys":["k1......."],"properties":{"user":"v1........."})";
  EXPECT_THAT(scenario, testing::ContainsRegex("\"m1.*\"m2.*\"m1"));
  EXPECT_THAT(scenario, HasSubstr("\"m2" + rest));

  const std::string revealed = compact(imported(source, true)) + report_of(source, true);
  for (const char* wanted : {"secretbody two", "secretkey", "secretvalue", "secretbroker-07", "SECRETHOST"}) {
    EXPECT_THAT(revealed, HasSubstr(wanted));
  }
  EXPECT_THAT(revealed, Not(testing::ContainsRegex("secretaccess|secrettoken")));
}

TEST(Privacy, StandInsKeepSizesAndTellValuesApart) {
  std::mt19937 random(1);
  Redactor redactor(false);
  std::map<std::string, std::string> stand_ins;
  std::set<std::string> distinct;
  for (int round = 0; round < 2000; ++round) {
    const std::string key = std::to_string(random() % 20) + std::string(random() % 12, 'z');
    const std::string stand_in = text(redactor.redact({{"message_group", key}}), "message_group");
    EXPECT_EQ(stand_in.size(), key.size());
    EXPECT_EQ(stand_ins.emplace(key, stand_in).first->second, stand_in);
    distinct.insert(stand_in);
  }
  EXPECT_EQ(distinct.size(), stand_ins.size());
}

}  // namespace
}  // namespace rmqconform::import
