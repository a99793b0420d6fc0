#include <malloc.h>
#include <pthread.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "harness/cli/served_cluster.hpp"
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

int serve(const ClusterFlags& flags) {
  const sigset_t stop_signals = block_stop_signals();
  const ServedCluster served(flags, flags.scenario.empty() ? Json() : select_setting(flags.scenario).source);
  std::cout << compact(served.api.addresses()) << '\n' << std::flush;
  int received = 0;
  sigwait(&stop_signals, &received);
  return 0;
}

}  // namespace

void add_serve(CLI::App& app) {
  const auto flags = std::make_shared<ClusterFlags>();
  CLI::App& command = *app.add_subcommand("serve", "Run a fake cluster until interrupted, and print its addresses");
  command.footer(
      "Examples:\n"
      "  rmqconform serve --topic Orders --topic Payments:fifo\n"
      "  rmqconform serve --free-ports --scenario send/not-ok/resend/by-default");
  flags->add_to(command);
  command.add_flag("--free-ports", flags->free_ports, "Take free ports in place of 9876, 10911, 8081 and 8079");
  on_run(command, [flags] { return serve(*flags); });
}

}  // namespace rmqconform::cli
