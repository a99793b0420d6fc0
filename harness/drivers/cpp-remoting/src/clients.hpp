#pragma once

#include <MQMessageExt.h>
#include <MQMessageQueue.h>

#include <filesystem>

#include "driver.hpp"

namespace cpp_remoting {

using driver::Json;

std::shared_ptr<driver::Client> build_producer(const Json& start, std::shared_ptr<driver::Callbacks> callbacks);
std::shared_ptr<driver::Client> build_push(const Json& start, std::shared_ptr<driver::Callbacks> callbacks);

// Calls the setter of each given field. The field `queue` is left to the caller.
void set_fields(rocketmq::MQMessage& message, const Json& fields);
driver::Received received(const rocketmq::MQMessageExt& message);

template <typename Client>
constexpr bool has_tls = requires(Client& client) { client.setSslPropertyFile(""); };

// The client's classes have the same setters, but no common base.
template <typename Client>
void configure(Client& client, const Json& start) {
  const Json& options = start.at("options");
  const std::string nameserver = start.at("nameserver");
  if (nameserver.empty()) {
    throw driver::Fault("start has no nameserver, and without one the client connects to a remote host");
  }
  client.setNamesrvAddr(nameserver);
  // Clients with the same instance name share their connections and routes.
  if (options.value("shared_instance", false)) {
    client.setInstanceName("shared-" + std::to_string(std::hash<std::string>()(nameserver)));
  } else if (!options.value("default_identity", false)) {
    client.setInstanceName(start.at("client"));
  }
  driver::if_given<std::string>(options, "namespace", [&](const auto& name) { client.setNameSpace(name); });
  if (options.contains("access_key")) {
    client.setSessionCredentials(options.at("access_key"), options.value("secret_key", ""), "ALIYUN");
  }
  client.setMessageTrace(options.value("trace", false));
  if (options.value("tls", false)) {
    if constexpr (has_tls<Client>) {
      client.setEnableSsl(true);
      client.setSslPropertyFile(std::filesystem::read_symlink("/proc/self/exe").replace_filename("tls.properties"));
    } else {
      throw driver::Unsupported("tls");
    }
  }
}

// Call it before a client is constructed: a push consumer that never started cannot be destroyed safely.
inline void accept_options(const Json& start, const driver::Names& own_options) {
  driver::accept_only(start.at("options"), own_options,
                      {"request_timeout_ms", "shared_instance", "default_identity", "namespace", "access_key",
                       "secret_key", "trace", "tls"});
}

}  // namespace cpp_remoting
