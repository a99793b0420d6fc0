#include <gmock/gmock.h>

#include "base/files.hpp"
#include "captures/decoding/reader.hpp"
#include "fakes/cluster/cluster.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/probe/grpc_client.hpp"
#include "fakes/probe/remoting_client.hpp"
#include "harness/cli/test_process.hpp"

namespace rmqconform::cli {
namespace {

namespace files = std::filesystem;

class CaptureRecord : public testing::Test {
 protected:
  void TearDown() override { files::remove(output); }

  TestProcess record(const std::vector<std::string>& flags) const {
    return {{"capture", "record", "-o", output}, flags};
  }

  std::vector<std::string> recorded_bodies() const {
    std::vector<std::string> bodies;
    for (const Exchange& exchange : captures::load_capture({output}).exchanges) {
      if (const Json fields = describe(exchange); text(fields, "op") == "send" && text(fields, "status") == "OK") {
        bodies.push_back(text(fields, "body"));
      }
    }
    return bodies;
  }

  // In a process of its own, since the recorder is forked from this one.
  TestProcess real{{"serve", "--free-ports"}, {"--topic", "T"}};
  Json real_addresses = parse_json(real.first_line);
  std::string upstream = text(real_addresses, "nameserver") + "," + text(real_addresses, "proxy");
  std::string output = testing::TempDir() + "recording-" + std::to_string(getpid()) + ".pcap";
};

TEST_F(CaptureRecord, EndsTlsAndLosesNothingWhenKilled) {
  TestProcess recorder = record({"--upstream", upstream});
  EXPECT_THAT(recorder.first_line, testing::HasSubstr("holds message bodies and credentials"));
  const Json addresses = parse_json(recorder.next_line());
  probe::RemotingClient broker(std::string(as_text(items(addresses, "brokers").at(0))), {.tls = true});
  EXPECT_EQ(broker.call(probe::send_request("T", "one")).code, 0);
  probe::GrpcClient proxy(text(addresses, "proxy"), {.tls = true});
  EXPECT_EQ(proxy.call("SendMessage", probe::send_message_request("T", {"two"})).status(), "OK");
  recorder.stop(SIGKILL);
  EXPECT_THAT(recorded_bodies(), testing::ElementsAre("one", "two"));
  EXPECT_EQ(files::status(output).permissions(), files::perms::owner_read | files::perms::owner_write);
}

TEST_F(CaptureRecord, CapturesLive) {
  TestProcess recorder = record({"--interface", "lo", "--upstream", upstream});
  if (recorder.first_line.find("ermission") != std::string::npos) {
    GTEST_SKIP() << recorder.first_line;
  }
  probe::RemotingClient(std::string(as_text(items(real_addresses, "brokers").at(0))))
      .call(probe::send_request("T", "one"));
  EXPECT_EQ(recorder.stop(SIGINT), 0);
  EXPECT_THAT(recorded_bodies(), testing::ElementsAre("one"));
}

TEST_F(CaptureRecord, LeavesAnExistingFileAlone) {
  write_file(output, "earlier");
  TestProcess recorder = record({"--upstream", upstream});
  EXPECT_EQ(recorder.stop(0), 2);
  EXPECT_THAT(recorder.first_line, testing::HasSubstr(output + ": File exists"));
  EXPECT_EQ(read_file(output, 100), "earlier");
}

TEST_F(CaptureRecord, LeavesNoFileIfItCannotStart) {
  for (const std::vector<std::string>& flags : std::vector<std::vector<std::string>>{
           {}, {"--upstream", "nowhere"}, {"--upstream", upstream, "--port", "nobody=1"}, {"--interface", "no-such"}}) {
    EXPECT_EQ(record(flags).stop(0), 2);
    EXPECT_FALSE(files::exists(output));
  }
}

}  // namespace
}  // namespace rmqconform::cli
