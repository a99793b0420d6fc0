#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "fakes/model/model.hpp"
#include "fakes/proxy/renewals.hpp"
#include "fakes/wire/rocketmq.pb.h"
#include "fakes/wire/service.hpp"

namespace rmqconform::proxy {

// What one proxy knows of one client.
struct Session {
  explicit Session(model::Model& model) : renewals(model) {}

  std::optional<v2::Settings> settings;  // As the client sent them.
  std::shared_ptr<wire::GrpcCall> telemetry;
  Renewals renewals;
  bool synced_lite_topics = false;
  Timeline::Timer expiry;

  bool is_lite() const;
  // Returns whether the client has a Telemetry stream to be told on.
  bool tell(const v2::TelemetryCommand& command) const;
};

bool is_lite_client(v2::ClientType type);

class Sessions {
 public:
  explicit Sessions(model::Model& model) : model_(model) {}
  ~Sessions();
  Sessions(const Sessions&) = delete;
  Sessions& operator=(const Sessions&) = delete;

  Session* find(std::string_view client_id) { return model::find_named(sessions_, client_id); }
  // Finds or makes the session, and keeps it for two more minutes or until its Telemetry stream ends.
  Session& refresh(std::string_view client_id);
  // Also gives back the client's messages and ends its lite subscriptions.
  void remove(std::string_view client_id);
  void end_lite_subscriptions(std::string_view client_id);
  model::SortedByName<Session>& all() { return sessions_; }

 private:
  model::Model& model_;
  model::SortedByName<Session> sessions_;
};

}  // namespace rmqconform::proxy
