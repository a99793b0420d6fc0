#include "benchmarks/server.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "fakes/probe/connection.hpp"
#include "harness/process/descriptor.hpp"

namespace rmqconform::bench {

// Not a Child, whose guardian would hide the process id and add to the launch time.
Launched::Launched(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  std::array<int, 2> ends{};
  require(pipe2(ends.data(), O_CLOEXEC) == 0, "a pipe");
  const Descriptor output(ends[0]);
  const pid_t process = fork();
  if (process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    execv(arguments[0], arguments.data());
    _exit(2);
  }
  close(ends[1]);
  require(process > 0, "a new process");
  processes = {process};

  std::array<char, 4096> line{};
  require(read(output.get(), line.data(), line.size() - 1) > 0, command[0] + " to print its addresses");
  const Json addresses = parse_json(line.data());
  nameserver = text(addresses, "nameserver");
  broker = as_text(items(addresses, "brokers").at(0));
  proxy = text(addresses, "proxy");
  control = text(addresses, "control");
  control.erase(0, control.rfind('/') + 1);
}

Launched::~Launched() {
  kill(processes.front(), SIGKILL);
  waitpid(processes.front(), nullptr, 0);
}

std::string Launched::ask(const std::string& method, const std::string& path, const std::string& body) const {
  probe::Connection connection(control, {.timeout = std::chrono::minutes(2)});
  connection.write(
      fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\nContent-Type: "
                  "application/json\r\nContent-Length: {}\r\n\r\n{}",
                  method, path, control, body.size(), body));
  std::string reply = connection.read_to_end();
  require(reply.starts_with("HTTP/1.1 2"), fmt::format("{} {} to succeed, not: {:.500}", method, path, reply));
  constexpr std::string_view blank_line = "\r\n\r\n";
  return reply.erase(0, reply.find(blank_line) + blank_line.size());
}

}  // namespace rmqconform::bench
