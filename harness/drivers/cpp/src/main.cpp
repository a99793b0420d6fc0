// The driver of the gRPC client in the folder cpp of apache/rocketmq-clients.
#include <rocketmq/Logger.h>

#include "clients.hpp"

int main() {
  rocketmq::getLogger().init();
  driver::Names capabilities = {"grpc", "send_async", "transaction", "recall",      "delay_time",
                                "tls",  "namespace",  "sql_filter",  "credentials", "default_identity"};
  if (cpp::has_priority<rocketmq::Message>) {
    capabilities.emplace_back("priority");
  }
  return driver::serve({
      .client = "cpp",
      .version = CLIENT_VERSION,
      .capabilities = capabilities,
      .kinds = {{"producer", cpp::build_producer}, {"push", cpp::build_push}, {"simple", cpp::build_simple}},
      // ErrorCode has numbers of its own, which would be mistaken for the server's.
      .error_code = [](const std::exception& /*error*/) { return std::nullopt; },
  });
}
