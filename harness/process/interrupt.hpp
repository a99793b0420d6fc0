#pragma once

#include <chrono>
#include <stdexcept>

namespace rmqconform {

// From now on SIGINT, SIGTERM and SIGHUP ask for an orderly stop, so that a report can still be written.
void catch_interrupts();
bool interrupted();

// Waits look at interrupted() this often.
constexpr std::chrono::milliseconds interrupt_poll{50};

class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace rmqconform
