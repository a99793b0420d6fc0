#include <gmock/gmock.h>

#include <random>

#include "base/errors.hpp"
#include "fakes/wire/compression.hpp"
#include "fakes/wire/grpc.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/remoting.hpp"
#include "fakes/wire/status.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::wire {
namespace {

class Codecs : public testing::Test {
 protected:
  std::string word(size_t longest) {
    std::string out(random_() % longest + 1, ' ');
    std::ranges::generate(out, [&] { return "ab\"\\\n {}:,"[random_() % 10]; });
    return out;
  }
  int32_t number() { return static_cast<int32_t>(random_()); }

  std::mt19937 random_{7};
};

TEST_F(Codecs, FramesRoundTripInBothHeaderCodecs) {
  for (int i = 0; i < 300; ++i) {
    Frame frame{.code = number() % 30000,
                .opaque = number(),
                .is_reply = i % 3 == 0,
                .oneway = i % 5 == 0,
                .codec = static_cast<HeaderCodec>(i % 2),
                .language = "GO",
                .remark = word(20),
                .body = Bytes(word(99))};
    for (int field = 0; field < i % 4; ++field) {
      frame.set(word(9), word(30));
    }
    const Bytes bytes(encode_frame(frame));
    const Frame back = decode_frame(bytes);
    EXPECT_EQ(frame_size(bytes.view()), bytes.size());
    EXPECT_EQ(
        std::tie(back.code, back.opaque, back.is_reply, back.oneway, back.language, back.remark, back.fields),
        std::tie(frame.code, frame.opaque, frame.is_reply, frame.oneway, frame.language, frame.remark, frame.fields));
    EXPECT_EQ(back.body.view(), frame.body.view());
    EXPECT_THROW(decode_frame(bytes.share(bytes.view().substr(0, random_() % bytes.size()))), DecodeError);
  }
}

TEST_F(Codecs, RefusesAnImpossibleFrameSize) {
  EXPECT_EQ(frame_size("\x7f\xff"), std::nullopt);
  EXPECT_THROW(frame_size("\x7f\xff\xff\xff"), DecodeError);
}

TEST_F(Codecs, StoredMessagesRoundTrip) {
  for (int i = 0; i < 200; ++i) {
    Message message{.topic = word(250),
                    .body = Bytes(word(300)),
                    .flag = number(),
                    .queue_id = number(),
                    .queue_offset = number(),
                    .log_offset = number(),
                    .born_host = {i % 2 == 0 ? "::1" : "10.1.2.3", 5},
                    .store_host = {i % 3 == 0 ? "fe80::2" : "127.0.0.1", 10911}};
    message.properties.set(word(9), word(9));
    std::string bytes;
    append_stored_message(bytes, message);
    append_stored_message(bytes, message);
    const auto back = decode_stored_messages(Bytes(bytes));
    ASSERT_EQ(back.size(), 2);
    const auto facts = [](const Message& of) {
      return std::tuple(of.topic, of.body.view(), of.properties.encoded(), of.flag, of.queue_id, of.queue_offset,
                        of.log_offset, of.born_host.to_string(), of.store_host.to_string());
    };
    EXPECT_EQ(facts(back[1]), facts(message));
    bytes.pop_back();
    EXPECT_THROW(decode_stored_messages(Bytes(bytes)), DecodeError);
  }
}

TEST_F(Codecs, OffsetIdsHoldTheStoreHostAndLogOffset) {
  EXPECT_EQ(encode_offset_id({"121.37.186.58", 10911}, 1), "7925BA3A00002A9F0000000000000001");
  EXPECT_EQ(decode_offset_id(encode_offset_id({"::1", 1}, 99)).value_or(OffsetId{}).log_offset, 99);
  EXPECT_FALSE(decode_offset_id("7925"));
}

TEST_F(Codecs, EveryCompressionRoundTripsAndRefusesACutBody) {
  for (const Codec codec : {Codec::zlib, Codec::gzip, Codec::lz4, Codec::zstd}) {
    const std::string body = word(300'000);
    const std::string packed = compress(codec, body);
    EXPECT_EQ(detect_codec(packed), codec);
    EXPECT_EQ(decompress(packed), body);
    EXPECT_THROW(decompress(packed.substr(0, packed.size() / 2)), DecodeError);
  }
  EXPECT_THROW(decompress(compress(Codec::zstd, std::string(max_inflated_bytes + 1, 'x'))), DecodeError);
}

TEST_F(Codecs, LooseJsonHasNumbersAndObjectsAsKeys) {
  const std::string table = R"({"t":{{"queueId":0,"topic":"a}\""}:{"n":1},{"queueId":1}:[2,{}]}})";
  EXPECT_EQ(write_loose_json(parse_loose_json(table)), table);
  EXPECT_EQ(parse_loose_json(R"({0:"h:1", 1 :"h:2"})"), parse_json(R"({"0":"h:1","1":"h:2"})"));
  EXPECT_THROW(parse_loose_json("{{"), DecodeError);
}

TEST_F(Codecs, GrpcMessagesRoundTripThroughJson) {
  const Json send = parse_json(R"({"messages": [{"topic": {"name": "T"}, "user_properties": {"k": "v"},
      "system_properties": {"keys": ["a"], "message_type": "FIFO", "queue_offset": 5000000000}, "body": "b25l"}]})");
  EXPECT_EQ(grpc_to_json("SendMessage", Direction::request, grpc_from_json("SendMessage", Direction::request, send)),
            send);
  EXPECT_THROW(grpc_from_json("SendMessage", Direction::reply, send), ValueError);
  EXPECT_EQ(telemetry_command(grpc_from_json("Telemetry", Direction::request, parse_json(R"({"settings": {}})"))),
            "settings");
}

TEST_F(Codecs, AStatusHasOneNameOnBothProtocols) {
  EXPECT_EQ(status_name(Protocol::grpc, 50401), status_name(Protocol::remoting, 10));
  EXPECT_EQ(status_named("send_ok").name, "OK");
  EXPECT_EQ(status_name(Protocol::remoting, 777), "777");
  EXPECT_THAT([] { status_named("FLUSH_DISK_TIMOUT"); },
              testing::ThrowsMessage<ValueError>(testing::HasSubstr("did you mean \"FLUSH_DISK_TIMEOUT\"")));
}

}  // namespace
}  // namespace rmqconform::wire
