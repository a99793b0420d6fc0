// EndTransaction and check-backs. The real proxy waits 30 s for the answer to a check; we wait an hour, so that moving
// the clock past a check does not make its answer late.
#include <algorithm>

#include "fakes/proxy/delivery.hpp"
#include "fakes/proxy/handlers.hpp"
#include "fakes/proxy/times.hpp"
#include "fakes/proxy/validation.hpp"

namespace rmqconform::proxy {

void end_transaction(const Call& call, const v2::EndTransactionRequest& request,
                     v2::EndTransactionResponse& /*reply*/) {
  validate_topic(request.topic());
  if (is_blank(request.transaction_id())) {
    throw Failure(v2::INVALID_TRANSACTION_ID, "transaction id cannot be empty");
  }
  const auto half = call.node.transactions.take(request.topic().name(), request.transaction_id());
  if (!half) {
    throw processor_failure(v2::INTERNAL_SERVER_ERROR, "cannot found transaction data");
  }
  if (request.resolution() != v2::COMMIT && request.resolution() != v2::ROLLBACK) {
    return;
  }
  try {
    half->broker->transactions.end({.commit = request.resolution() == v2::COMMIT,
                                    .from_check = request.source() == v2::SOURCE_SERVER_CHECK,
                                    .producer_group = request.topic().name(),
                                    .log_offset = half->log_offset,
                                    .queue_offset = half->queue_offset});
  } catch (const model::Refusal&) {
    // The real proxy tells the broker one way, and never hears of this. The transaction stays open for a check.
    return;
  }
}

bool check_transaction(Node& node, model::Broker& broker, const Message& half) {
  // The proxy puts a producer in one group for each topic of its Settings.
  const std::string_view group = half.properties.get("PGROUP");
  std::vector<const Session*> producers;
  for (const auto& [client_id, session] : node.sessions.all()) {
    if (session.telemetry && std::ranges::any_of(session.settings->publishing().topics(),
                                                 [&](const v2::Resource& topic) { return topic.name() == group; })) {
      producers.push_back(&session);
    }
  }
  if (producers.empty()) {
    return false;
  }
  node.transactions.add(broker, half, hour_ms);
  v2::TelemetryCommand command;
  v2::RecoverOrphanedTransactionCommand& check = *command.mutable_recover_orphaned_transaction_command();
  describe_message(*check.mutable_message(), half, node.state.now());
  check.set_transaction_id(message_id_of(half));
  return producers[node.turn++ % producers.size()]->tell(command);
}

}  // namespace rmqconform::proxy
