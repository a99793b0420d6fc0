#include "harness/process/interrupt.hpp"

#include <atomic>
#include <csignal>

namespace rmqconform {
namespace {

std::atomic<bool> stop_requested;

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(signal, [](int) { stop_requested = true; });
  }
}

bool interrupted() {
  return stop_requested;
}

}  // namespace rmqconform
