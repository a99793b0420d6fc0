#pragma once

#include <string>

#include "harness/calibration/dialogue.hpp"

namespace rmqconform::calibration {

struct Addresses {
  std::string nameserver;
  std::string broker;
  std::string proxy;
  std::string proxy_remoting;
};

// Each case's whole reply, decoded. Silence and a lost connection are replies too.
Replies play(const Dialogue& dialogue, const Addresses& servers, const std::string& prefix);

}  // namespace rmqconform::calibration
