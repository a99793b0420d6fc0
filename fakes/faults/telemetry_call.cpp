#include <deque>
#include <vector>

#include "fakes/faults/grpc_session.hpp"

namespace rmqconform::faults {
namespace {

// Each command is an exchange. Only Settings from the client get a reply: the server's next Settings, or a bare status.
class TelemetryCall final : public Call {
 public:
  TelemetryCall(std::shared_ptr<GrpcSession> owner, int32_t id, wire::Metadata headers)
      : Call(std::move(owner), id, telemetry_method, std::move(headers)) {
    // Some clients wait for the reply's headers before they write.
    session().streams().write(stream(), {});
  }

  void write(std::string message) override {
    const std::string_view command = wire::telemetry_command(message);
    if (const auto asking = command.empty() || command == "settings" ? next_unanswered() : nullptr) {
      asking->answer({.messages = {Bytes(std::move(message))}});
    } else if (is_open()) {
      Exchange exchange = command_exchange(Bytes(std::move(message)), command.empty() ? "settings" : command);
      exchange.from_server = true;
      exchange.outcome = Outcome::oneway;
      new_request(std::move(exchange))->begin();
    }
  }

  void finish(int grpc_status, std::string_view message) override {
    const auto alive = shared_from_this();
    set_finished();
    const Reply ending{.grpc_status = grpc_status, .grpc_message = std::string(message)};
    if (const auto asking = grpc_status != 0 ? next_unanswered() : nullptr) {
      asking->answer(ending);
    } else {
      return_reply(ending, {});
    }
  }

  void received(Bytes message) override {
    const std::string_view command = wire::telemetry_command(message.view());
    Exchange exchange = command_exchange(std::move(message), command);
    exchange.outcome = command == "settings" ? Outcome::open : Outcome::oneway;
    const auto faulted = new_request(std::move(exchange));
    std::erase_if(commands_, [](const auto& earlier) { return earlier.expired(); });
    commands_.push_back(faulted);
    faulted->begin();
  }

  void half_closed() override {
    note_end(true);
    if (!tell_ended(true)) {
      finish(0, {});
    }
  }

  void lost(Outcome outcome, bool by_client) override {
    const auto alive = shared_from_this();
    if (!set_over()) {
      return;
    }
    unanswered_.clear();
    for (const auto& earlier : std::exchange(commands_, {})) {
      if (const auto faulted = earlier.lock()) {
        faulted->abandon(outcome);
      }
    }
    note_end(by_client);
    tell_ended(by_client);
  }

  void hand_over(const Exchange& request, const std::shared_ptr<FaultedRequest>& faulted) override {
    if (!is_open()) {
      return;
    }
    if (request.from_server) {
      write_messages({request.request}, {});
      return;
    }
    if (request.outcome == Outcome::open) {
      unanswered_.push_back(faulted);
    }
    Call::hand_over(request, faulted);
  }

  void return_reply(const Reply& reply, const Actions& spoiling) override {
    write_messages(reply.messages, spoiling);
    if (reply.grpc_status && !session().is_silent()) {
      session().streams().finish(stream(), *reply.grpc_status, reply.grpc_message);
      lost(Outcome::closed, false);
    }
  }

 private:
  Exchange command_exchange(Bytes message, std::string_view command) {
    Exchange exchange = new_exchange(std::move(message), wire::operation_of(command));
    exchange.later_command = std::exchange(has_commands_, true);
    return exchange;
  }

  std::shared_ptr<FaultedRequest> next_unanswered() {
    std::shared_ptr<FaultedRequest> first;
    while (!first && !unanswered_.empty()) {
      first = unanswered_.front().lock();
      unanswered_.pop_front();
    }
    return first;
  }

  void note_end(bool by_client) {
    if (!std::exchange(end_noted_, true)) {
      JsonObject event = session().new_event("stream_ended");
      event["client_id"] = wire::metadata_value(metadata(), "x-mq-client-id");
      event["by"] = by_client ? "client" : "server";
      session().tap().note(std::move(event));
    }
  }

  std::vector<std::weak_ptr<FaultedRequest>> commands_;
  std::deque<std::weak_ptr<FaultedRequest>> unanswered_;  // Settings that the back end has been given.
  bool has_commands_ = false;
  bool end_noted_ = false;
};

}  // namespace

std::shared_ptr<Call> make_telemetry_call(std::shared_ptr<GrpcSession> session, int32_t stream,
                                          wire::Metadata metadata) {
  return std::make_shared<TelemetryCall>(std::move(session), stream, std::move(metadata));
}

}  // namespace rmqconform::faults
