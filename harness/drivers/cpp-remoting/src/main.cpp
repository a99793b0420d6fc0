// The driver of apache/rocketmq-client-cpp.
//
// It has no kind `pull`. DefaultMQPullConsumer leaves the choice of queues and the offsets to the application, so a
// scenario would judge the driver.
#include <DefaultMQProducer.h>
#include <MQClientException.h>

#include "clients.hpp"

namespace {

// The client says "CPP CORE VERSION: 2.2.0, BUILD TIME: ...".
std::string client_version() {
  const std::string text = rocketmq::DefaultMQProducer("version").version();
  const size_t first = text.find(": ") + 2;
  return text.substr(first, text.find(',') - first);
}

}  // namespace

int main() {
  driver::Names capabilities = {"remoting",        "send_async", "send_oneway",      "send_batch",     "transaction",
                                "delay_level",     "orderly",    "broadcast",        "batch_listener", "namespace",
                                "shared_instance", "trace",      "default_identity", "credentials",    "early_calls"};
  if (cpp_remoting::has_tls<rocketmq::DefaultMQProducer>) {
    capabilities.emplace_back("tls");
  }
  return driver::serve({
      .client = "cpp-remoting",
      .version = client_version(),
      .capabilities = capabilities,
      .kinds = {{"producer", cpp_remoting::build_producer}, {"push", cpp_remoting::build_push}},
      .error_code =
          [](const std::exception& error) {
            const auto* coded = dynamic_cast<const rocketmq::MQException*>(&error);
            return coded != nullptr ? std::optional(coded->GetError()) : std::nullopt;
          },
  });
}
