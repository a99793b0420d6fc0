#include "harness/import/capture_evidence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "harness/checks/loss_warnings.hpp"

namespace rmqconform::import {
namespace {

// Decides, in one pass, which exchanges anything will read.
class ExchangeSelector {
 public:
  explicit ExchangeSelector(Purpose purpose) : purpose_(purpose) {}

  bool keeps(const Json& exchange) {
    const std::string op = text(exchange, "op");
    const bool is_fine = wholly_granted(exchange) || found_nothing(exchange) || is(exchange, "outcome", "oneway");
    const std::string request = op + " " + queue_key(exchange);
    // What follows a refusal ends a run of them, and the pull after a query shows where a group starts.
    if (op == "query_offset") {
      awaited_.insert("receive " + queue_key(exchange));
    }
    if (!is_fine) {
      awaited_.insert(request);
    }
    if (!is_fine || awaited_.erase(request) > 0 || has(exchange, "incomplete") || has(exchange, "malformed")) {
      return true;
    }
    if (op == "send") {
      return purpose_ == Purpose::import || text(exchange, "topic").starts_with("%DLQ%");
    }
    if (op == "receive") {
      return purpose_ == Purpose::import ? has(exchange, "messages") || is_first(request) : pull_matters(exchange);
    }
    return op != "route" || purpose_ == Purpose::import;
  }

 private:
  bool is_first(const std::string& request) { return seen_.insert(request).second; }

  static bool pull_matters(const Json& exchange) {
    const auto is_read = [&](const Json& message) {
      return integer(message, "attempt") > 1 || (has(message, "receipt_handle") && is(exchange, "protocol", "grpc"));
    };
    return has(exchange, "commit_offset") || integer(exchange, "offset") < 0 ||
           text(exchange, "topic").starts_with("%DLQ%") || std::ranges::any_of(items(exchange, "messages"), is_read);
  }

  Purpose purpose_;
  std::unordered_set<std::string> awaited_;
  std::unordered_set<std::string> seen_;
};

// No check reads what a message holds.
void strip_messages(Json& exchange) {
  Json* messages = exchange.as_object().if_contains("messages");
  for (size_t index = 0; messages != nullptr && index < messages->as_array().size(); ++index) {
    JsonObject kept;
    for (const char* field : {"message_id", "receipt_handle", "lite_topic", "attempt", "log_offset"}) {
      if (has(messages->at(index), field)) {
        kept[field] = member(messages->at(index), field);
      }
    }
    messages->at(index) = std::move(kept);
  }
  exchange.as_object().erase("queues");
}

size_t weight_of(const Json& exchange) {
  size_t weight = 1;
  for (const auto& field : exchange.as_object()) {
    weight += field.value().is_array() && field.key() != "queues" ? field.value().get_array().size() : 0;
  }
  return weight + items(exchange, "queues").size() / 4;
}

void count_left_out(const Json& exchange, Evidence& evidence) {
  evidence.left_out.requests += is(exchange, "from", "client") ? 1 : 0;
  evidence.left_out.sends += is(exchange, "op", "send") && granted(exchange) ? 1 : 0;
  evidence.left_out.deliveries += is(exchange, "op", "receive") && has(exchange, "messages") ? 1 : 0;
}

bool lost_something(const captures::ReadSummary& summary) {
  return summary.partial_connections > 0 || !summary.skipped.explain_unread().empty();
}

}  // namespace

CaptureEvidence gather_evidence(const CaptureSource& source, Purpose purpose, Redactor& redactor, size_t limit) {
  CaptureEvidence gathered;
  std::vector<Json>& kept = gathered.evidence.exchanges;
  std::vector<std::shared_ptr<const Connection>> connections;
  ExchangeSelector selector(purpose);
  size_t weight = 0;
  gathered.summary = source([&](const Exchange& exchange) {
    ++gathered.chosen;
    Json fields = describe(exchange);
    gathered.clients.add(fields);
    if (!selector.keeps(fields)) {
      count_left_out(fields, gathered.evidence);
      return;
    }
    if (purpose == Purpose::check) {
      strip_messages(fields);
    }
    if (weight += weight_of(fields); weight > limit) {
      throw UserError(
          fmt::format("the capture has more than {} requests and messages that matter here; choose one "
                      "client with --client, or cut out a shorter time with editcap",
                      limit));
    }
    kept.emplace_back(redactor.redact(fields.get_object()));
    connections.push_back(exchange.connection);
  });

  for (captures::SeenClient& client : gathered.summary.clients) {
    redactor.learn_host(client.host);
    client = {redactor.client(client.id), redactor.host(client.host)};
  }
  for (size_t index = 0; index < kept.size(); ++index) {
    // A server's name may have shown up after its first exchanges.
    JsonObject& record = kept[index].get_object();
    if (const std::string node = redactor.node(connections[index]->node); record["node"] != node.c_str()) {
      if (Json* broker = record.if_contains("broker"); broker != nullptr && *broker == record["node"]) {
        *broker = node;
      }
      record["node"] = node;
    }
  }
  std::ranges::for_each(kept, [&](Json& record) { redactor.hide_hosts(record); });
  std::ranges::sort(kept, {}, seq_of);
  gathered.evidence.whole = !lost_something(gathered.summary);
  return gathered;
}

ScenarioResult judge_capture(const Evidence& evidence) {
  ScenarioResult result{.id = "capture",
                        .title = "The traffic is sound, and shows none of the usual causes of loss",
                        .level = "must",
                        .basis = "stock",
                        .checks = judge_invariants(evidence)};
  std::ranges::move(judge_causes_of_loss(evidence), std::back_inserter(result.checks));
  if (!evidence.whole) {
    result.checks.push_back({.name = "missing-traffic",
                             .verdict = Verdict::unsupported,
                             .expected = "the capture holds every connection whole",
                             .saw = "some traffic is missing or unreadable, and no check saw it"});
  }
  conclude_on_wire(result, evidence);
  return result;
}

}  // namespace rmqconform::import
