#include "fakes/journal/fields.hpp"

#include <array>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "fakes/journal/field_table.hpp"
#include "fakes/journal/field_writers.hpp"
#include "fakes/journal/trace_records.hpp"

namespace rmqconform {
namespace {

constexpr std::array<std::string_view, 8> outcome_names = {"open",   "answered", "oneway",    "dropped",
                                                           "closed", "reset",    "cancelled", "malformed"};

double to_milliseconds(int64_t microseconds) {
  return static_cast<double>(microseconds) / 1000;
}

void describe_envelope(JsonObject& fields, const Exchange& exchange) {
  fields["seq"] = static_cast<int64_t>(exchange.seq);
  if (exchange.reply_seq != 0) {
    fields["reply_seq"] = static_cast<int64_t>(exchange.reply_seq);
  }
  fields["time_ms"] = to_milliseconds(exchange.time_us);
  if (exchange.outcome != Outcome::open && exchange.outcome != Outcome::oneway &&
      exchange.reply_time_us >= exchange.time_us) {
    fields["latency_ms"] = to_milliseconds(exchange.reply_time_us - exchange.time_us);
  }
  fields["protocol"] = wire::name_of(exchange.protocol);
  fields["op"] = exchange.op.empty() ? "unknown" : exchange.op;
  fields["from"] = exchange.from_server ? "server" : "client";
  if (const auto& connection = exchange.connection) {
    fields["node"] = connection->node;
    fields["connection"] = static_cast<int64_t>(connection->id);
    fields["tls"] = connection->tls;
    fields["client_address"] = connection->client.to_string();
    fields["server_address"] = connection->server.to_string();
  }
  fields["outcome"] = outcome_names.at(static_cast<size_t>(exchange.outcome));
  if (!exchange.faults.empty()) {
    fields["faults"] = JsonArray(exchange.faults.begin(), exchange.faults.end());
  }
  if (exchange.gap) {
    fields["gap"] = true;
  }
  if (exchange.request_cut || exchange.reply_cut) {
    fields["incomplete"] = exchange.request_cut ? "request" : "reply";
  }
  if (exchange.outcome == Outcome::malformed) {
    field_writers::note_malformed(fields, "request", exchange.note);
  } else {
    field_writers::put_text(fields, "note", exchange.note);
  }
}

// A body that a capture lacks is unknown, not empty.
void forget_bodies(JsonObject& fields) {
  for (const std::string_view key : {"body", "body_size", "body_hash", "malformed"}) {
    fields.erase(key);
  }
  if (Json* messages = fields.if_contains("messages")) {
    for (Json& message : messages->get_array()) {
      forget_bodies(message.get_object());
    }
  }
}

}  // namespace

Json describe(const Exchange& exchange, Detail detail, boost::json::storage_ptr memory) {
  constexpr size_t usual_count = 36;
  JsonObject fields(usual_count, std::move(memory));
  field_writers::begin_exchange(detail);
  describe_envelope(fields, exchange);
  if (exchange.protocol == wire::Protocol::grpc) {
    field_writers::describe_grpc(fields, exchange, detail);
  } else {
    field_writers::describe_remoting(fields, exchange, detail);
  }
  describe_traces(fields, exchange);
  if (exchange.request_cut) {
    forget_bodies(fields);
  }
  return fields;
}

std::string field_writers::short_hash(std::string_view bytes) {
  constexpr size_t hash_bytes = 8;
  return to_hex(std::string_view(sha256(bytes)).substr(0, hash_bytes));
}

void describe_body(JsonObject& message, std::string_view body) {
  field_writers::put_plain_body(message, body, Detail::fields);
}

}  // namespace rmqconform
