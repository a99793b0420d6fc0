#pragma once

#include <gmock/gmock.h>

#include "fakes/cluster/cluster.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/journal/pattern.hpp"
#include "fakes/probe/grpc_client.hpp"
#include "fakes/probe/remoting_client.hpp"

namespace rmqconform {

// For tests: a running cluster with the topic T, and a client for each protocol.
class ClusterFixture : public testing::Test {
 protected:
  using Kind = probe::Failure::Kind;

  Json command(std::string_view name, std::string_view arguments = "{}") {
    return cluster.command(name, parse_json(arguments));
  }
  void fault(std::string_view rule) { command("fault", rule); }
  void mutant(std::string_view rule) { cluster.add_mutant(parse_json(rule)); }
  size_t stored() { return command("messages", R"({"topic": "T"})").get_array().size(); }
  void inject(std::string_view body) { cluster.command("inject", JsonObject{{"topic", "T"}, {"body", body}}); }

  wire::Frame send(std::string body = "one") { return broker.call(probe::send_request("T", std::move(body))); }
  probe::GrpcResult grpc_send(const std::vector<std::string>& bodies = {"one"}) {
    return proxy.call("SendMessage", probe::send_message_request("T", bodies));
  }
  int32_t open_telemetry() {
    const int32_t stream = proxy.open("Telemetry");
    proxy.write(stream, probe::settings_command("SIMPLE_CONSUMER", "T", "G"));
    return stream;
  }
  probe::GrpcResult grpc_receive() {
    proxy.read(open_telemetry());
    return proxy.call("ReceiveMessage", probe::receive_message_request("T", "G", 20));
  }

  // The exchanges that match now, or the events if `where` names an event.
  JsonArray journalled(std::string_view where) {
    const Json source = parse_json(where);
    const Pattern pattern(source, has(source, "event") ? event_scope() : exchange_scope());
    const Journal::Changes all = cluster.journal().since(0);
    JsonArray found;
    for (const Exchange& exchange : all.exchanges) {
      found.push_back(describe(exchange, Detail::raw));
    }
    for (const Event& event : all.events) {
      found.push_back(event.fields);
    }
    found.erase(std::remove_if(found.begin(), found.end(), [&](const Json& entry) { return !pattern.matches(entry); }),
                found.end());
    return found;
  }

  // Waits for one to match.
  testing::AssertionResult journals(std::string_view where) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(15);
    for (uint64_t seq = 0; cluster.journal().wait_past(seq, deadline);) {
      seq = cluster.journal().since(seq).last_seq;
      if (!journalled(where).empty()) {
        return testing::AssertionSuccess();
      }
    }
    return testing::AssertionFailure() << "the journal has only " << pretty(journalled("{}"));
  }

  Cluster cluster{{.description = parse_json(R"({"topics": {"T": {"queues": 1}}})")}};
  probe::RemotingClient broker{cluster.brokers().front()};
  probe::GrpcClient proxy{cluster.proxy()};
};

}  // namespace rmqconform
