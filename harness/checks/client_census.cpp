#include "harness/checks/client_census.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/release_name.hpp"
#include "base/text.hpp"
#include "harness/checks/records.hpp"

namespace rmqconform {

void ClientCensus::add(const Json& exchange) {
  constexpr size_t most_kinds = 64;
  if (!is(exchange, "from", "client") || !has(exchange, "language") || seen_.size() == most_kinds) {
    return;
  }
  // The Node client calls itself HTTP.
  const std::string language =
      is(exchange, "language", "HTTP") && is(exchange, "protocol", "grpc") ? "node" : lower(text(exchange, "language"));
  ClientBuild build{.name = language == "golang" ? "go" : language,
                    .version = text(exchange, "version"),
                    .capabilities = {text(exchange, "protocol")}};
  if (is(exchange, "protocol", "remoting")) {
    build.name += "-remoting";
    build.version = remoting_client_version(text(exchange, "language"), integer(exchange, "version"));
  }
  const auto is_same = [&](const ClientBuild& other) {
    return other.name == build.name && other.version == build.version;
  };
  if (std::ranges::none_of(seen_, is_same)) {
    seen_.push_back(std::move(build));
  }
}

void ClientCensus::write_to(Report& report) const {
  report.clients = seen_;
  report.client = seen_.size() == 1 ? seen_.front() : ClientBuild{.name = fmt::format("{} clients", seen_.size())};
}

}  // namespace rmqconform
