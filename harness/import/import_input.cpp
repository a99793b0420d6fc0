#include "harness/import/import_input.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "captures/summary/summary.hpp"
#include "fakes/wire/remoting.hpp"
#include "harness/checks/evidence.hpp"

namespace rmqconform::import {
namespace {

size_t weight_of(const Json& exchange) {
  size_t weight = 1;
  for (const auto& field : exchange.as_object()) {
    weight += field.value().is_array() && field.key() != "queues" ? field.value().get_array().size() : 0;
  }
  return weight + items(exchange, "queues").size() / 4;
}

class ImportReader final : public captures::CaptureVisitor {
 public:
  ImportReader(const captures::TimeRange& times, captures::Redactor& redactor, size_t limit)
      : times_(times), redactor_(redactor), limit_(limit) {}

  void add(const Exchange& exchange, Json& fields) override {
    const captures::Observation seen = finder_.add(exchange, fields);
    learn_server_version(exchange, seen);
    last_reply_ms_(seen.node) = std::max(last_reply_ms_(seen.node), seen.answered ? seen.end_ms : 0);
    // A poll that began long before the range belongs to it only by what it delivers.
    if (times_.includes(seen.op == "receive" && has(fields, "messages") ? seen.end_ms : seen.start_ms,
                        seen.op == "receive" && !has(fields, "messages") ? seen.start_ms : seen.end_ms, start_us_)) {
      ++input_.chosen;
      if (is_needed(seen)) {
        keep(exchange, fields);
      }
    } else if (times_.from && seen.start_ms < times_.from->ms_since_1970(start_us_) && seen.status == "OK" &&
               (seen.op == "route" || seen.op == "heartbeat" || seen.op == "settings")) {
      earlier_(seen.op, seen.topic, as_text(member(fields, "client_id"))) = Json(fields, {});
    }
  }

  void add_connection(const captures::ConnectionEnd& ended) override {
    constexpr size_t most_kept = 10'000;
    finder_.add_connection(ended);
    if (ended.ended_by == captures::Sender::server && ended.carried_data && closed_by_server_.size() < most_kept &&
        times_.includes(ended.end_ms, ended.end_ms, start_us_)) {
      closed_by_server_.push_back(ended);
    }
  }

  void begin(int64_t start_us) override { start_us_ = start_us; }

  ImportInput finish(captures::ReadSummary read, const captures::ReadOptions& options) {
    for (const auto& entry : earlier_) {
      input_.exchanges.emplace_back(redactor_.redact(entry.second.get_object()));
    }
    for (captures::Finding& finding : finder_.findings(read, options, account::Report(), redactor_)) {
      if (captures::is_in_range(finding, times_, read)) {
        input_.findings.push_back(finder_.redacted(std::move(finding), redactor_));
      }
    }
    std::ranges::for_each(closed_by_server_, [&](const auto& ended) { mark_last_request(ended, read); });
    std::ranges::for_each(input_.exchanges, [&](Json& record) { redactor_.hide_hosts(record); });
    std::ranges::sort(input_.exchanges, {}, seq_of);
    input_.summary = std::move(read);
    redactor_.hide_clients(input_.summary);
    return std::move(input_);
  }

 private:
  // Of a queue's empty polls, only the first and one that follows a refusal say anything.
  bool is_needed(const captures::Observation& seen) {
    if (seen.op != "receive" || has(seen.fields, "messages")) {
      return true;
    }
    bool& was_empty = was_empty_(seen.group, seen.topic, seen.broker, seen.queue);
    return !std::exchange(was_empty, found_nothing(seen.fields)) || !was_empty;
  }

  void keep(const Exchange& exchange, const Json& fields) {
    if (weight_ += weight_of(fields); weight_ > limit_) {
      throw UserError(
          fmt::format("the capture has more than {} requests and messages to import; choose a part with "
                      "--from and --to, --finding or --client",
                      limit_));
    }
    if (exchange.outcome == Outcome::closed) {
      last_unanswered_[exchange.connection->client.to_string()].push_back(input_.exchanges.size());
    }
    input_.exchanges.emplace_back(redactor_.redact(fields.get_object()));
  }

  void learn_server_version(const Exchange& exchange, const captures::Observation& seen) {
    // A cluster's NameServers are often upgraded before its brokers.
    if (seen.is_remoting && seen.from_client && !exchange.replies.empty() && !knows_broker_version_ &&
        !has(seen.fields, "malformed")) {
      if (const int64_t version = wire::decode_frame(exchange.replies.front()).version; version > 0) {
        input_.server = server_version_of_reply(version);
        knows_broker_version_ = !seen.broker.empty();
      }
    }
  }

  void mark_last_request(const captures::ConnectionEnd& ended, const captures::ReadSummary& read) {
    constexpr double same_moment_ms = 1000;
    const auto name = read.nodes.find(ended.server.to_string());
    if (name == read.nodes.end() || last_reply_ms_(finder_.names_of(name->second).back()) <= ended.end_ms) {
      return;  // It is another service's, or the server stopped as the capture did.
    }
    const auto is_its_outage = [&](const captures::Finding& finding) {
      return finding.kind == "outage" && finding.node == redactor_.node(finder_.names_of(name->second).back()) &&
             ended.end_ms > finding.from_ms - same_moment_ms && ended.end_ms < finding.to_ms;
    };
    const bool is_outage = std::ranges::any_of(input_.findings, is_its_outage);
    Json* last = nullptr;
    for (const size_t index : last_unanswered_[ended.client.to_string()]) {
      Json& request = input_.exchanges[index];
      if (std::abs(real(request, "time_ms") + real(request, "latency_ms") - ended.end_ms) < same_moment_ms) {
        request.as_object()["met_outage"] = is_outage;
        last = &request;
      }
    }
    if (last != nullptr && !is_outage) {
      last->as_object()["ended_by_server"] = ended.was_reset ? "reset" : "close";
    }
    input_.idle_connections_closed += last == nullptr && !is_outage ? 1 : 0;
  }

  captures::TimeRange times_;
  captures::Redactor& redactor_;
  size_t limit_;
  size_t weight_ = 0;
  int64_t start_us_ = 0;
  bool knows_broker_version_ = false;
  captures::Finder finder_;
  captures::KeyedTable<Json, std::string, std::string, std::string> earlier_;
  captures::KeyedTable<bool, std::string, std::string, std::string, int64_t> was_empty_;
  captures::KeyedTable<double, std::string> last_reply_ms_;
  std::vector<captures::ConnectionEnd> closed_by_server_;
  std::map<std::string, std::vector<size_t>> last_unanswered_;  // By the client's address.
  ImportInput input_;
};

}  // namespace

ImportInput read_for_import(const captures::CaptureSource& source, captures::ReadOptions options,
                            captures::Redactor& redactor, size_t limit) {
  ImportReader reader(std::exchange(options.times, {}), redactor, limit);
  return reader.finish(captures::visit_capture(source, options, redactor, reader), options);
}

}  // namespace rmqconform::import
