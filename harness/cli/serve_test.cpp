#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "fakes/base/files.hpp"
#include "fakes/cluster.hpp"
#include "fakes/probe/remoting_client.hpp"
#include "harness/cli/commands.hpp"

namespace rmqconform::cli {
namespace {

// `rmqconform serve --free-ports` in a child process.
class ServeProcess {
 public:
  explicit ServeProcess(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"rmqconform", "serve", "--free-ports"});
    std::vector<char*> pointers(arguments.size());
    std::ranges::transform(arguments, pointers.begin(), [](std::string& argument) { return argument.data(); });
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    std::fflush(nullptr);
    child_ = fork();
    if (child_ == 0) {
      dup2(ends[1], STDOUT_FILENO);
      dup2(ends[1], STDERR_FILENO);
      _exit(main(static_cast<int>(pointers.size()), pointers.data()));
    }
    close(ends[1]);
    for (char byte = 0; read(ends[0], &byte, 1) == 1 && byte != '\n';) {
      first_line += byte;
    }
    close(ends[0]);
  }
  ~ServeProcess() { stop(SIGTERM); }
  ServeProcess(const ServeProcess&) = delete;
  ServeProcess& operator=(const ServeProcess&) = delete;

  // Returns the exit status. Signal 0 only waits.
  int stop(int signal) {
    int status = -1;
    if (const pid_t child = std::exchange(child_, 0); child > 0) {
      kill(child, signal);
      waitpid(child, &status, 0);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::string first_line;

 private:
  pid_t child_ = 0;
};

TEST(Serve, PrintsItsAddressesAndServesWhatTheFlagsName) {
  ServeProcess serve(
      {"--cluster", "Shop", "--broker", "east", "--topic", "Orders:FIFO", "--advertise", "east=mq.invalid:20911"});
  EXPECT_THAT(serve.first_line,
              testing::MatchesRegex(R"(\{"nameserver":"127\.0\.0\.1:[0-9]+","brokers":\["mq\.invalid:20911"\],)"
                                    R"("proxy":"127\.0\.0\.1:[0-9]+","control":"http://127\.0\.0\.1:[0-9]+"\})"));
  probe::RemotingClient nameserver(text(parse_json(serve.first_line), "nameserver"));
  EXPECT_THAT(std::string(nameserver.call(probe::route_request("Orders")).body.view()),
              testing::AllOf(testing::HasSubstr("\"Shop\""), testing::HasSubstr("\"east\""),
                             testing::HasSubstr("mq.invalid:20911")));
  EXPECT_EQ(nameserver.call(probe::route_request("Ordres")).code, 17);
  EXPECT_EQ(nameserver.call(probe::route_request("TBW102")).code, 17);
  EXPECT_EQ(serve.stop(SIGINT), 0);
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

TEST(Serve, ABadFlagOrABusyPortExitsWithItsCause) {
  const ServeProcess first({});
  const std::string taken = text(parse_json(first.first_line), "proxy");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"--port", "proxy=" + taken.substr(taken.find(':') + 1)},
       "proxy cannot listen on " + taken + ": Address already"},
      {{"--control", taken}, "the control API cannot listen on " + taken},
      {{"--port", "brokr-a=1"}, "unknown node \"brokr-a\""},
      {{"--advertise", "mq.invalid:1"}, "--advertise takes HOST or NODE=HOST:PORT"},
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
