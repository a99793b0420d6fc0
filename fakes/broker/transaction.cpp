// END_TRANSACTION (37), and the check (39) that asks a producer for one.
// Differences: a transaction is settled once, where a second commit makes the real broker store a second message; and
// each half message is checked by its own timer, not by a scan every 30 s.
#include "fakes/broker/calls.hpp"
#include "fakes/broker/handlers.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::broker {
namespace {

Answer end_transaction(Request& request) {
  if (request.node.is_slave()) {
    throw model::Refusal(model::Code::slave_not_available, "");
  }
  const int64_t resolution = request.number("commitOrRollback");
  if (resolution != sys_flag::transaction_commit && resolution != sys_flag::transaction_rollback) {
    return std::nullopt;  // The real broker is silent too, even to Go's client, which never sets the oneway bit.
  }
  request.broker.transactions.end({.commit = resolution == sys_flag::transaction_commit,
                                   .from_check = request.flag("fromTransactionCheck"),
                                   .producer_group = std::string(request.text("producerGroup")),
                                   .log_offset = request.number("commitLogOffset"),
                                   .queue_offset = request.number("tranStateTableOffset")});
  return wire::reply_to(request.frame, 0, resolution == sys_flag::transaction_commit ? "" : unset_remark);
}

}  // namespace

bool check_transaction(Node& node, const Message& half) {
  const Client* producer = node.clients.next_producer(half.properties.get("PGROUP"));
  if (producer == nullptr) {
    return false;
  }
  std::string record;
  wire::append_stored_message(record, half);
  const std::string_view message_id = half.properties.get("UNIQ_KEY");
  wire::Frame check{.code = wire::code_of("CHECK_TRANSACTION_STATE"), .oneway = true, .body = Bytes(std::move(record))};
  if (node.state.model.dialect.has_fields_of_5) {
    check.set("topic", model::half_topic).set("bname", node.state.name);
  }
  check.set("tranStateTableOffset", half.queue_offset).set("commitLogOffset", half.log_offset);
  check.set("msgId", message_id).set("transactionId", message_id);
  check.set("offsetMsgId", wire::encode_offset_id(half.store_host, half.log_offset));
  const Peer peer = producer->peer;
  notify(node.state.model, *peer, std::move(check));
  return true;
}

Handlers transaction_handlers() {
  return {
      {wire::code_of("END_TRANSACTION"), end_transaction},
  };
}

}  // namespace rmqconform::broker
