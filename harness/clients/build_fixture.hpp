#pragma once

#include "harness/checkouts/files_fixture.hpp"
#include "harness/clients/driver_build.hpp"
#include "harness/process/child.hpp"

namespace rmqconform {

// Builds a made-up client, "toy". Its checkout has a script `compile`, whose output is what the driver prints.
class ToyClientTest : public FilesTest {
 protected:
  void SetUp() override {
    set_variable("RMQCONFORM_CACHE", at("a cache"));
    set_variable("RMQCONFORM_CACHE_LIMIT", "");
    put("drivers/toy/driver.json", R"({"version": "1.0.0", "incremental": true})");
    put("drivers/toy/build", R"(set -e; echo "$CLIENT_VERSION" >package; echo package >artifact
        [ -z "$CLIENT_PATH" ] || sh "$CLIENT_PATH/compile" >output
        printf '#!/bin/sh\ncat "$(dirname "$0")/output"' >run; chmod +x run)");
  }

  DriverProgram build(const std::string& origin) {
    return build_driver("toy@" + origin, at("drivers"), [&](const std::string&) { ++builds_; });
  }

  // Runs it as the harness does.
  std::string output_of(const DriverProgram& program) const {
    Child driver({.command = program.command, .environment = {{"HOME", at("scratch home")}}});
    driver.wait();
    return driver.output();
  }

  std::atomic<int> builds_ = 0;
};

}  // namespace rmqconform
