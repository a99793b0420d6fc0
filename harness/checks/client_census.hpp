#pragma once

#include <vector>

#include "base/json.hpp"
#include "reports/report.hpp"

namespace rmqconform {

// Collects the kinds of client that made requests, each named by its language and protocol, such as "java-remoting".
class ClientCensus {
 public:
  void add(const Json& exchange);
  // Sets `clients`, and `client` to the only one or to a count.
  void write_to(Report& report) const;

 private:
  std::vector<ClientBuild> seen_;
};

}  // namespace rmqconform
