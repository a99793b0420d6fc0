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

// A thread's heap otherwise grows by one system call a page, which is a tenth of the cost of a send. And each copy of
// a large message would get fresh pages from the kernel, which doubles the cost of a pull.
void tune_heap() {
  mallopt(M_TOP_PAD, 64 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
}

int serve(const ClusterFlags& flags) {
  tune_heap();
  const sigset_t stop_signals = block_stop_signals();
  const ServedCluster served(flags, flags.scenario.empty() ? Json() : select_setting(flags.scenario).source);
  std::cout << compact(served.api.addresses()) << '\n';
  flush_standard_output();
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
