#include "fakes/faults/grpc_session.hpp"

#include "fakes/wire/field_count.hpp"

namespace rmqconform::faults {
namespace {

class FaultedCall final : public FaultedRequest {
 public:
  FaultedCall(std::shared_ptr<GrpcSession> session, Exchange exchange, std::shared_ptr<Call> call)
      : FaultedRequest(std::move(session), std::move(exchange)), call_(std::move(call)) {}

 private:
  void hand_over(const Exchange& request) override { call_->hand_over(request, shared_from_this()); }
  void return_reply(const Reply& reply, const Actions& spoiling) override { call_->return_reply(reply, spoiling); }
  void reset_stream(uint32_t http2_error) override { call_->reset(http2_error); }
  void go_away(uint32_t http2_error) override { static_cast<GrpcSession&>(session()).streams().go_away(http2_error); }

  std::shared_ptr<Call> call_;
};

}  // namespace

std::shared_ptr<wire::CallObserver> Tap::accept_grpc(const wire::Node& node, std::shared_ptr<wire::Link> link,
                                                     std::shared_ptr<wire::Streams> streams) {
  auto session = std::make_shared<GrpcSession>(*this, node, std::move(link), std::move(streams));
  session->open();
  return session;
}

GrpcSession::GrpcSession(Tap& tap, const wire::Node& node, std::shared_ptr<wire::Link> link,
                         std::shared_ptr<wire::Streams> streams)
    : Session(tap, node, wire::Protocol::grpc, std::move(link)),
      service_(tap.back_end.grpc(node)),
      streams_(std::move(streams)) {}

void GrpcSession::call_began(int32_t stream, std::string_view path, wire::Metadata metadata) {
  const std::string_view method =
      path.starts_with(wire::grpc_service_path) ? path.substr(wire::grpc_service_path.size()) : path;
  auto self = std::static_pointer_cast<GrpcSession>(shared_from_this());
  calls_.emplace(stream, method == telemetry_method
                             ? make_telemetry_call(std::move(self), stream, std::move(metadata))
                             : make_single_call(std::move(self), stream, method, std::move(metadata)));
}

std::shared_ptr<Call> GrpcSession::find_call(int32_t stream) const {
  const auto found = calls_.find(stream);
  return found == calls_.end() ? nullptr : found->second;
}

void GrpcSession::message(int32_t stream, Bytes message) {
  if (const auto call = find_call(stream)) {
    wire::limit_request_fields(call->method(), message.view());
    call->received(std::move(message));
  }
}

void GrpcSession::half_closed(int32_t stream) {
  if (const auto call = find_call(stream)) {
    call->half_closed();
  }
}

void GrpcSession::cancelled(int32_t stream) {
  if (const auto call = find_call(stream)) {
    call->lost(Outcome::cancelled, true);
  }
}

void GrpcSession::leave(bool by_client) {
  for (const auto& [stream, call] : std::exchange(calls_, {})) {
    call->lost(Outcome::closed, by_client);
  }
}

Call::Call(std::shared_ptr<GrpcSession> session, int32_t stream, std::string_view method, wire::Metadata metadata)
    : session_(std::move(session)),
      stream_(stream),
      method_(method),
      metadata_(std::make_shared<const wire::Metadata>(std::move(metadata))),
      handed_metadata_(metadata_) {}

std::optional<int64_t> Call::timeout_ms() const {
  return wire::grpc_timeout_ms(wire::metadata_value(metadata(), "grpc-timeout"));
}

void Call::hand_over(const Exchange& request, const std::shared_ptr<FaultedRequest>& /*faulted*/) {
  // Only once, because the back end may keep views into it.
  if (!std::exchange(known_to_back_end_, true)) {
    handed_metadata_ = request.metadata;
  }
  session_->service().handle(shared_from_this(), request.request);
}

void Call::reset(uint32_t http2_error) {
  session_->streams().reset(stream_, http2_error);
  lost(Outcome::reset, false);
}

Exchange Call::new_exchange(Bytes request, std::string_view operation) const {
  Exchange exchange = session_->new_exchange();
  exchange.op = operation;
  exchange.request = std::move(request);
  exchange.method = method_;
  exchange.metadata = metadata_;
  exchange.stream = stream_;
  return exchange;
}

std::shared_ptr<FaultedRequest> Call::new_request(Exchange exchange) {
  return std::make_shared<FaultedCall>(session_, std::move(exchange), shared_from_this());
}

void Call::write_messages(const std::vector<Bytes>& messages, const Actions& spoiling) const {
  std::string bytes;
  for (const Bytes& message : messages) {
    const size_t start = bytes.size();
    wire::append_grpc_message(bytes, message.view());
    if (spoiling.corrupt) {
      corrupt_bytes(bytes, start + wire::grpc_prefix_bytes);
    }
  }
  if (!messages.empty()) {
    session_->streams().write(stream_, cut_bytes(bytes, spoiling));
  }
}

bool Call::set_over() {
  session_->forget(stream_);
  return !std::exchange(over_, true);
}

bool Call::tell_ended(bool by_client) {
  if (!std::exchange(known_to_back_end_, false)) {
    return false;
  }
  if (by_client) {
    session_->service().ended(*this);
  } else {
    // The back end may be the one whose write led here, and must return first.
    session_->tap().timeline.after(0, [self = shared_from_this()] { self->session_->service().ended(*self); });
  }
  return true;
}

}  // namespace rmqconform::faults
