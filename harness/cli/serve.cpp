#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <sys/signalfd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>
#include <iostream>

#include "harness/cli/served_cluster.hpp"
#include "harness/process/descriptor.hpp"
#include "harness/scenario/catalogue.hpp"

namespace rmqconform::cli {
namespace {

// Before any thread starts, so that every thread inherits it.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// A thread's heap otherwise grows by one system call a page, which is a tenth of the cost of a send. And each copy of
// a large message would get fresh pages from the kernel, which doubles the cost of a pull.
void tune_heap() {
  mallopt(M_TOP_PAD, 64 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
}

struct ServeOptions {
  ClusterFlags cluster;
  bool until_stdin_closes = false;
};

// Returns at a stop signal or, if asked to, at the end of standard input.
void wait_for_stop(const sigset_t& stop_signals, bool until_stdin_closes) {
  const Descriptor signals(signalfd(-1, &stop_signals, SFD_CLOEXEC));
  std::array<pollfd, 2> watched = {
      {{.fd = signals.get(), .events = POLLIN}, {.fd = until_stdin_closes ? STDIN_FILENO : -1, .events = POLLIN}}};
  std::array<char, 4096> ignored{};
  while (poll(watched.data(), watched.size(), -1) < 0 ||
         (watched[0].revents == 0 && read(STDIN_FILENO, ignored.data(), ignored.size()) > 0)) {
  }
}

int serve(const ServeOptions& options) {
  const ClusterFlags& flags = options.cluster;
  tune_heap();
  const sigset_t stop_signals = block_stop_signals();
  const ServedCluster served(flags, flags.scenario.empty() ? Json() : select_setting(flags.scenario).source);
  std::cout << compact(served.api.addresses()) << '\n';
  flush_standard_output();
  wait_for_stop(stop_signals, options.until_stdin_closes);
  return 0;
}

}  // namespace

void add_serve(CLI::App& app) {
  const auto options = std::make_shared<ServeOptions>();
  CLI::App& command = *app.add_subcommand("serve", "Run a fake cluster until interrupted, and print its addresses");
  command.footer(
      "Examples:\n"
      "  rmqconform serve --topic Orders --topic Payments:fifo\n"
      "  rmqconform serve --free-ports --scenario send/not-ok/resend/by-default");
  options->cluster.add_to(command);
  command.add_flag("--whole-account", options->cluster.account.whole_run,
                   "Slow very heavy traffic down, so that the message account misses nothing");
  command.add_flag("--until-stdin-closes", options->until_stdin_closes,
                   "Also stop when standard input closes, as it does when the parent process dies");
  on_run(command, [options] { return serve(*options); });
}

}  // namespace rmqconform::cli
