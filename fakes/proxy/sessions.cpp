// The real proxy drops a client after two minutes without a heartbeat. We keep one whose Telemetry stream is open, so
// that moving the clock does not cut off the clients that are connected.
#include "fakes/proxy/sessions.hpp"

#include "fakes/proxy/times.hpp"

namespace rmqconform::proxy {

bool is_lite_client(v2::ClientType type) {
  return type == v2::LITE_PUSH_CONSUMER || type == v2::LITE_SIMPLE_CONSUMER;
}

bool Session::is_lite() const {
  return settings && is_lite_client(settings->client_type());
}

bool Session::tell(const v2::TelemetryCommand& command) const {
  // Writing may end the stream, and so let go of it.
  const std::shared_ptr<wire::GrpcCall> stream = telemetry;
  if (!stream || !stream->is_open()) {
    return false;
  }
  stream->write(command.SerializeAsString());
  return true;
}

Sessions::~Sessions() {
  for (const auto& [client_id, session] : sessions_) {
    model_.timeline.cancel(session.expiry);
  }
}

Session& Sessions::refresh(std::string_view client_id) {
  const auto entry = sessions_.try_emplace(std::string(client_id), model_).first;
  Session& session = entry->second;
  model_.timeline.cancel(session.expiry);
  session.expiry = model_.timeline.after(2 * minute_ms, [this, entry] {
    if (!entry->second.telemetry) {
      remove(entry->first);
    }
  });
  return session;
}

void Sessions::remove(std::string_view client_id) {
  const auto found = sessions_.find(client_id);
  if (found == sessions_.end()) {
    return;
  }
  const auto removed = sessions_.extract(found);
  Session& session = removed.mapped();
  model_.timeline.cancel(session.expiry);
  if (session.is_lite() || session.synced_lite_topics) {
    end_lite_subscriptions(removed.key());
  }
  session.renewals.give_back_all();
}

void Sessions::end_lite_subscriptions(std::string_view client_id) {
  for (model::Broker& broker : model_.brokers) {
    broker.lite_subscriptions.remove_client(client_id);
  }
}

}  // namespace rmqconform::proxy
