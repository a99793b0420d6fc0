#include "captures/analysis/transcript.hpp"

#include <gmock/gmock.h>

#include "captures/decoding/test_captures.hpp"
#include "fakes/wire/remoting.hpp"

namespace rmqconform::captures::test {
namespace {

using testing::HasSubstr;

TEST(Transcript, ExplainsEachKindOfId) {
  EXPECT_EQ(explain_id("7925BA3A00002A9F0000000000000100"), "stored by 121.37.186.58:10911 at log offset 256");
  EXPECT_EQ(explain_id("010A1B2C3D4E5F1BA70B48B82A00000001"), "made by the host with MAC 0A1B2C3D4E5F, process 7079");
  EXPECT_EQ(explain_id("order-7"), "");
}

TEST(Transcript, LetsNoCapturedTextActOnATerminal) {
  const std::string hostile = "a\x1b[2J\xc2\x9b\x7f\r\nforged";
  wire::Frame send{.code = 10, .body = Bytes(hostile)};
  send.set("topic", hostile).set("producerGroup", hostile);
  send.set("properties", "UNIQ_KEY\x01" + hostile + "\x02KEYS\x01k " + hostile + "\x02" + hostile + "\x01v");
  const Json fields = describe({.connection = std::make_shared<Connection>(Connection{.node = hostile}),
                                .outcome = Outcome::answered,
                                .request = Bytes(wire::encode_frame(send)),
                                .replies = {Bytes(wire::encode_frame(wire::reply_to(send, 1, hostile)))}});
  for (const std::string& shown :
       {transcribe(fields), compact(fields), transcribe(ReadSummary{.clients = {{hostile, "::1"}}})}) {
    EXPECT_THAT(shown, HasSubstr("forged"));
    EXPECT_EQ(shown.find_first_of("\x1b\x9b\x7f\r"), std::string::npos) << printable(shown);
    EXPECT_EQ(shown.find("\nforged"), std::string::npos) << printable(shown);
  }
}

}  // namespace
}  // namespace rmqconform::captures::test
