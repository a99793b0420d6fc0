#include "harness/cli/cluster_flags.hpp"

#include <CLI/CLI.hpp>

#include "base/text.hpp"

namespace rmqconform::cli {

std::map<std::string, uint16_t> ports_in(const std::vector<std::string>& values) {
  std::map<std::string, uint16_t> ports;
  for (const std::string& given : values) {
    const size_t equals = given.find('=');
    const auto port = equals == std::string::npos ? std::nullopt : to_integer(given.substr(equals + 1));
    if (!port || *port < 0 || *port > UINT16_MAX) {
      throw UserError("--port takes NODE=PORT, as in proxy=18081, not \"" + given + "\"");
    }
    ports[given.substr(0, equals)] = static_cast<uint16_t>(*port);
  }
  return ports;
}

CLI::Option* add_upstream_flags(CLI::App& command, std::optional<Upstream>& upstream) {
  CLI::Option* remote =
      command.add_flag("--allow-remote")->description("Let the real cluster's addresses be beyond loopback");
  const auto read = [&upstream, remote](const std::string& given) {
    const size_t comma = given.find(',');
    const auto address_in = [&](const std::string& part) {
      const auto address = Address::parse(part);
      if (!address || address->port == 0 || part.find_first_of(",;") != std::string::npos) {
        throw CLI::ValidationError(
            "--upstream takes HOST:PORT of one NameServer and maybe of a proxy, as in "
            "127.0.0.1:9876,127.0.0.1:8081, not \"" +
            printable(given) + "\"");
      }
      return *address;
    };
    upstream = {address_in(given.substr(0, comma)),
                comma != std::string::npos ? std::optional(address_in(given.substr(comma + 1))) : std::nullopt,
                remote->count() > 0};
  };
  CLI::Option* named =
      command.add_option_function<std::string>("--upstream", read, "Pass requests on to this real cluster");
  remote->needs(named);
  return named->type_name("NAMESERVER[,PROXY]");
}

std::string upstream_flags(const Upstream& upstream) {
  const std::string proxy = upstream.proxy ? "," + upstream.proxy->to_string() : "";
  return " --upstream " + shell_quote(upstream.nameserver.to_string() + proxy) +
         (upstream.allow_remote ? " --allow-remote" : "");
}

}  // namespace rmqconform::cli
