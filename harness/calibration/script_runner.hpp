#pragma once

#include <string>

#include "harness/calibration/request_script.hpp"

namespace rmqconform::calibration {

struct Addresses {
  std::string nameserver;
  std::string broker;
  std::string proxy;
  std::string proxy_remoting;
};

// Each case's whole reply, decoded. Silence and a lost connection are replies too.
Replies play(const RequestScript& script, const Addresses& servers, const std::string& prefix);

}  // namespace rmqconform::calibration
