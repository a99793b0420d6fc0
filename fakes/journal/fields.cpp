#include "fakes/journal/fields.hpp"

#include <array>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "fakes/journal/field_writers.hpp"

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
  field_writers::renew_inflation_allowance();
  describe_envelope(fields, exchange);
  if (exchange.protocol == wire::Protocol::grpc) {
    field_writers::describe_grpc(fields, exchange, detail);
  } else {
    field_writers::describe_remoting(fields, exchange, detail);
  }
  if (exchange.request_cut) {
    forget_bodies(fields);
  }
  return fields;
}

void describe_body(JsonObject& message, std::string_view body) {
  constexpr size_t longest_shown = 256;
  constexpr size_t hash_bytes = 8;
  if (body.size() <= longest_shown && is_utf8(body)) {
    message["body"] = body;
  }
  message["body_size"] = static_cast<int64_t>(body.size());
  message["body_hash"] = to_hex(std::string_view(sha256(body)).substr(0, hash_bytes));
}

const std::vector<std::string>& exchange_field_names() {
  static const auto names = [] {
    const auto all = split(
        "access_key action address attempt attempt_id auto_renew batch body body_hash body_size born_ms broadcast "
        "broker client_address client_id code command commit_offset compression connection consume_type consumers "
        "delay_level deliver_at_ms entries expression faults filter flag from from_check gap granted group "
        "grpc_status incomplete invisible_ms keys kind language latency_ms lite_topic lite_topics log_offset "
        "malformed master max max_retries members message_group message_id messages metadata method mode name "
        "namespace new_receipt_handle next_offset node nonce note offset offset_message_id offset_option op "
        "original_topic outcome policy poll_ms priority producers properties protocol queue queue_offset queues "
        "readable recall_handle receipt_handle receipts remark reply reply_seq request request_timeout_ms resolution "
        "seq server_address start_from status status_code subscriptions suspend tag tail time_ms timeout_ms "
        "timestamp_ms tls topic topics transaction_id transactional type types version writable",
        ' ');
    return std::vector<std::string>(all.begin(), all.end());
  }();
  return names;
}

}  // namespace rmqconform
