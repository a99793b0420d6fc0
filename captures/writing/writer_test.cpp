#include "captures/writing/writer.hpp"

#include <gmock/gmock.h>

#include "captures/analysis/transcript.hpp"
#include "captures/decoding/test_captures.hpp"
#include "fakes/wire/remoting.hpp"

namespace rmqconform::captures::test {
namespace {

Capture round_trip(const std::vector<Exchange>& exchanges) {
  return load_capture({ScratchFile(write_capture(exchanges)).path()});
}

Capture decode_said(const std::vector<std::pair<Sender, std::string>>& said, const std::string& host = "10.0.0.1") {
  std::string file;
  TcpWriter writer([&](std::string_view bytes) { file += bytes; });
  auto conversation = writer.open({host, 40000}, {"10.0.0.2", 5555}, 0);
  for (const auto& [sender, bytes] : said) {
    writer.write(conversation, sender, bytes, 0);
  }
  writer.close(conversation, Sender::client, 0);
  return load_capture({ScratchFile(file).path()});
}

TEST(Writer, EveryRecordingComesBackTheSame) {
  for (const auto& file : all_recordings()) {
    const Capture original = load_capture({file});
    const Capture again = round_trip(original.exchanges);
    EXPECT_EQ(contents_of(again), contents_of(original)) << file;
    EXPECT_TRUE(std::ranges::equal(again.exchanges, original.exchanges, {}, &Exchange::time_us, &Exchange::time_us));
    EXPECT_THAT(again.summary.skipped.explain(), testing::IsEmpty()) << file;
  }
}

TEST(Writer, KeepsHowGrpcCallsEnded) {
  Capture capture = load_capture({recording("route-without-type")});
  std::vector<Exchange>& calls = capture.exchanges;
  calls[0].outcome = Outcome::reset;
  calls[1].outcome = Outcome::cancelled;
  calls[2].grpc_status = 14;
  calls[3].outcome = Outcome::open;
  calls[3].reply_seq = 0;
  for (size_t i = 0; i < 4; ++i) {
    calls[i].replies.clear();
  }
  calls[4].metadata = std::make_shared<wire::Metadata>(wire::Metadata{{"x-mq-client-id", std::string(40000, '~')}});
  EXPECT_EQ(contents_of(round_trip(calls)), contents_of(capture));

  for (const Outcome unsent : {Outcome::dropped, Outcome::reset, Outcome::closed}) {
    calls[5].outcome = unsent;
    EXPECT_THAT(round_trip(calls).exchanges.at(5).replies, testing::IsEmpty());
  }
}

TEST(Writer, KeepsTelemetryCommandsInBothDirections) {
  Capture capture = load_capture({recording("ack-partial")});
  const Exchange settings = capture.exchanges.at(0);
  ASSERT_EQ(settings.op, "settings");
  for (const auto& [command, from_server] :
       {std::pair{"verify_message_command", true}, {"verify_message_result", false}}) {
    Exchange later = settings;
    later.seq = later.reply_seq = 100 + capture.exchanges.size();
    later.outcome = Outcome::oneway;
    later.from_server = from_server;
    later.later_command = true;
    later.request = Bytes(wire::grpc_from_json("Telemetry", wire::Direction::request, {{command, {{"nonce", "n"}}}}));
    later.replies.clear();
    capture.exchanges.push_back(later);
  }
  const Capture again = round_trip(capture.exchanges);
  EXPECT_EQ(contents_of(again), contents_of(capture));
  EXPECT_EQ(again.exchanges.back().op, "verify_result");
}

TEST(Reading, LargeAndJoinedFramesOnAnyPortOverIpv6) {
  wire::Frame send{.code = 310, .opaque = 1, .body = Bytes(std::string(300'000, '\0'))};
  const wire::Frame beat{.code = 34, .opaque = 2};
  const auto all = described(decode_said(
      {{Sender::client, wire::encode_frame(send) + wire::encode_frame(beat)},
       {Sender::server, wire::encode_frame(wire::reply_to(beat)) + wire::encode_frame(wire::reply_to(send, 10))}},
      "2001:db8::1"));
  ASSERT_EQ(all.size(), 2U);
  EXPECT_EQ(text(all[0], "client_address"), "[2001:db8::1]:40000");
  EXPECT_EQ(text(all[0], "status"), "FLUSH_DISK_TIMEOUT");
  EXPECT_EQ(integer(items(all[0], "messages").at(0), "body_size"), 300'000);
  EXPECT_LT(integer(all[1], "reply_seq"), integer(all[0], "reply_seq"));
}

TEST(Reading, RequestsThatAreNeverAnsweredAreNotKeptWithoutLimit) {
  std::vector<std::pair<Sender, std::string>> said;
  for (int opaque = 0; opaque < 4; ++opaque) {
    said.emplace_back(
        Sender::client,
        wire::encode_frame({.code = 310, .opaque = opaque, .body = Bytes(std::string(size_t{13} << 20U, 'x'))}));
  }
  const Capture capture = decode_said(said);
  EXPECT_EQ(capture.summary.skipped.count(Skip::forgotten_requests), 1U);
  ASSERT_EQ(capture.exchanges.size(), 4U);
  EXPECT_EQ(capture.exchanges[0].outcome, Outcome::open);
  EXPECT_EQ(capture.exchanges[1].outcome, Outcome::closed);
  EXPECT_FALSE(capture.exchanges[0].connection->whole);
}

TEST(Reading, TlsAndOtherProtocolsAreNamed) {
  const Capture tls = decode_said({{Sender::client, *from_hex("160301000401000000")}, {Sender::server, "more"}});
  EXPECT_THAT(transcribe(tls.summary), testing::ContainsRegex("13 bytes: encrypted with TLS.*capture record"));
  const Capture web = decode_said({{Sender::client, "GET / HTTP/1.1\r\n\r\n"}});
  EXPECT_EQ(web.summary.skipped.count(Skip::foreign_bytes), 18U);
}

TEST(Reading, GarbageBetweenFramesIsAMalformedExchange) {
  const std::string frame = wire::encode_frame({.code = 34, .oneway = true});
  const Capture capture = decode_said({{Sender::client, frame + "\x7f\xff\xff\xffjunk" + frame}});
  ASSERT_EQ(capture.exchanges.size(), 3U);
  EXPECT_EQ(capture.exchanges[1].outcome, Outcome::malformed);
  EXPECT_EQ(capture.exchanges[2].op, "heartbeat");
}

TEST(Reading, NodesTakeTheirNamesFromRoutesUnlessThoseHoldAnAddress) {
  const auto node_for = [](const std::string& broker) {
    const wire::Frame ask{.code = 105};
    wire::Frame route = wire::reply_to(ask);
    route.body = Bytes(R"({"brokerDatas":[{"brokerName":")" + broker + R"(","brokerAddrs":{1:"10.0.0.3:10911"}}]})");
    std::string file;
    TcpWriter writer([&](std::string_view bytes) { file += bytes; });
    auto to_vip_port = writer.open({"10.0.0.1", 40001}, {"10.0.0.3", 10909}, 0);
    writer.write(to_vip_port, Sender::client, wire::encode_frame({.code = 34}), 0);
    auto to_nameserver = writer.open({"10.0.0.1", 40000}, {"10.0.0.2", 9876}, 0);
    writer.write(to_nameserver, Sender::client, wire::encode_frame(ask), 0);
    writer.write(to_nameserver, Sender::server, wire::encode_frame(route), 0);
    return load_capture({ScratchFile(file).path()}).exchanges.at(0).connection->node;
  };
  EXPECT_EQ(node_for("east"), "east-s1");
  EXPECT_EQ(node_for("mq1.example.com"), "unnamed-broker");
}

}  // namespace
}  // namespace rmqconform::captures::test
