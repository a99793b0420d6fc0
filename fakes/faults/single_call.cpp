#include "base/errors.hpp"
#include "fakes/faults/grpc_session.hpp"

namespace rmqconform::faults {
namespace {

constexpr int unimplemented_status = 12;

// The real proxy has no collector either, although its settings may send the clients' metrics to it.
bool is_for_metrics_collector(std::string_view method) {
  return method.starts_with("/opentelemetry.") || method.starts_with("/opencensus.");
}

class SingleCall final : public Call {
 public:
  using Call::Call;

  void write(std::string message) override { reply_.messages.emplace_back(std::move(message)); }

  void finish(int grpc_status, std::string_view message) override {
    set_finished();
    reply_.grpc_status = grpc_status;
    reply_.grpc_message = message;
    if (const auto faulted = std::exchange(unanswered_, nullptr)) {
      faulted->answer(std::exchange(reply_, {}),
                      grpc_status == unimplemented_status && !is_for_metrics_collector(method()));
    }
  }

  void received(Bytes message) override {
    if (std::exchange(asked_, true)) {
      throw DecodeError(method() + " takes one message, and a second came");
    }
    const auto faulted = new_request(new_exchange(std::move(message), wire::operation_of(method())));
    faulted_ = faulted;
    faulted->begin();
  }

  void half_closed() override {
    if (!asked_) {
      throw DecodeError(method() + " ended without a message");
    }
  }

  void lost(Outcome outcome, bool by_client) override {
    const auto alive = shared_from_this();
    set_over();
    if (const auto faulted = faulted_.lock()) {
      faulted->abandon(outcome);
    }
    unanswered_.reset();
    tell_ended(by_client);
  }

  void hand_over(const Exchange& request, const std::shared_ptr<FaultedRequest>& faulted) override {
    unanswered_ = faulted;
    Call::hand_over(request, faulted);
  }

  void return_reply(const Reply& reply, const Actions& spoiling) override {
    write_messages(reply.messages, spoiling);
    if (!spoiling.cut) {
      session().streams().finish(stream(), reply.grpc_status.value_or(0), reply.grpc_message);
    }
    set_over();
    unanswered_.reset();
    tell_ended(false);
  }

 private:
  std::weak_ptr<FaultedRequest> faulted_;
  std::shared_ptr<FaultedRequest> unanswered_;  // While the back end has the request.
  Reply reply_;
  bool asked_ = false;
};

}  // namespace

std::shared_ptr<Call> make_single_call(std::shared_ptr<GrpcSession> session, int32_t stream, std::string_view method,
                                       wire::Metadata metadata) {
  return std::make_shared<SingleCall>(std::move(session), stream, method, std::move(metadata));
}

}  // namespace rmqconform::faults
