#include <unordered_map>

#include "base/errors.hpp"
#include "fakes/faults/faulted_request.hpp"

namespace rmqconform::faults {
namespace {

class RemotingSession final : public Session, public wire::FrameObserver, public wire::RemotingPeer {
 public:
  RemotingSession(Tap& tap, const wire::Node& node, std::shared_ptr<wire::Link> link)
      : Session(tap, node, wire::Protocol::remoting, std::move(link)), service_(tap.back_end.remoting(node)) {}

  void frame(Bytes bytes) override;
  void refused(std::string_view bytes, std::string_view reason) override { note_malformed(bytes, reason); }
  void closed(bool by_client) override { end(by_client); }

  const Address& address() const override { return link().client(); }
  void send(wire::Frame request, std::function<void(const wire::Frame&)> on_reply) override;
  void close() override { link().close(); }

  void handle(const wire::Frame& request, wire::RemotingReply reply) {
    service_.handle(request, std::shared_ptr<wire::RemotingPeer>(shared_from_this(), this), std::move(reply));
  }

 private:
  Exchange exchange_for(const wire::Frame& request, Bytes bytes) {
    Exchange exchange = new_exchange();
    exchange.outcome = request.oneway ? Outcome::oneway : Outcome::open;
    exchange.op = wire::operation_of(request.code);
    exchange.request = std::move(bytes);
    return exchange;
  }

  void leave(bool /*by_client*/) override {
    awaited_.clear();
    service_.disconnected(*this);
  }

  wire::RemotingService& service_;
  std::unordered_map<int32_t, std::weak_ptr<FaultedRequest>> awaited_;  // Our own requests, by opaque.
  int32_t last_opaque_ = 0;
};

class ClientRequest final : public FaultedRequest {
 public:
  ClientRequest(std::shared_ptr<Session> session, Exchange exchange, wire::Frame request)
      : FaultedRequest(std::move(session), std::move(exchange)),
        decoded_(std::move(request)),
        decoded_from_(this->exchange().request),
        opaque_(decoded_.opaque) {}

 private:
  void hand_over(const Exchange& request) override {
    const bool unedited = request.request.view().data() == decoded_from_.view().data();
    const wire::Frame frame = unedited ? std::move(decoded_) : wire::decode_frame(request.request);
    static_cast<RemotingSession&>(session()).handle(
        frame, [this, code = frame.code, alive = shared_from_this()](wire::Frame reply) {
          reply.opaque = opaque_;
          reply.is_reply = true;
          answer(encoded(reply), wire::is_gap(code, reply.code, reply.version));
        });
  }

  // Copying a large message would be a third of the time of its pull.
  Reply encoded(const wire::Frame& reply) const {
    constexpr size_t worth_extra_writes = size_t{512} << 10U;
    if (total_size(reply.more_body) >= worth_extra_writes && passes_reply_through()) {
      return {.messages = {Bytes(wire::encode_frame_start(reply))}, .rest = reply.more_body};
    }
    return {.messages = {Bytes(wire::encode_frame(reply))}};
  }

  void return_reply(const Reply& reply, const Actions& spoiling) override {
    constexpr size_t prefix_bytes = 8;
    std::string_view bytes = reply.messages.at(0).view();
    std::string corrupted;
    if (spoiling.corrupt) {
      corrupted = bytes;
      corrupt_bytes(corrupted, prefix_bytes);
      bytes = corrupted;
    }
    session().link().write(cut_bytes(bytes, spoiling));
    for (const Bytes& piece : reply.rest) {
      session().link().write(piece.view());
    }
  }

  wire::Frame decoded_;
  Bytes decoded_from_;
  int32_t opaque_;
};

class ServerRequest final : public FaultedRequest {
 public:
  ServerRequest(std::shared_ptr<Session> session, Exchange exchange, std::function<void(const wire::Frame&)> on_reply)
      : FaultedRequest(std::move(session), std::move(exchange)), on_reply_(std::move(on_reply)) {}

 private:
  void hand_over(const Exchange& request) override { session().link().write(request.request.view()); }

  void return_reply(const Reply& reply, const Actions& /*spoiling*/) override {
    if (on_reply_) {
      on_reply_(wire::decode_frame(reply.messages.at(0)));
    }
  }

  std::function<void(const wire::Frame&)> on_reply_;
};

void RemotingSession::frame(Bytes bytes) {
  wire::Frame frame;
  try {
    frame = wire::decode_frame(bytes);
  } catch (const DecodeError& error) {
    note_malformed(bytes.view(), error.what());
    close();
    return;
  }
  if (!frame.is_reply) {
    Exchange exchange = exchange_for(frame, std::move(bytes));
    std::make_shared<ClientRequest>(shared_from_this(), std::move(exchange), std::move(frame))->begin();
  } else if (const auto awaited = awaited_.extract(frame.opaque)) {
    // Other replies are ignored, as by the real server: some clients answer oneway requests.
    if (const auto faulted = awaited.mapped().lock()) {
      faulted->answer({.messages = {std::move(bytes)}});
    }
  }
}

void RemotingSession::send(wire::Frame request, std::function<void(const wire::Frame&)> on_reply) {
  if (!link().is_open()) {
    return;
  }
  request.opaque = last_opaque_ = last_opaque_ == INT32_MAX ? 1 : last_opaque_ + 1;
  Exchange exchange = exchange_for(request, Bytes(wire::encode_frame(request)));
  exchange.from_server = true;
  const auto faulted = std::make_shared<ServerRequest>(shared_from_this(), std::move(exchange), std::move(on_reply));
  if (!request.oneway) {
    awaited_[request.opaque] = faulted;
  }
  faulted->begin();
}

}  // namespace

std::shared_ptr<wire::FrameObserver> Tap::accept_remoting(const wire::Node& node, std::shared_ptr<wire::Link> link) {
  auto session = std::make_shared<RemotingSession>(*this, node, std::move(link));
  session->open();
  return session;
}

}  // namespace rmqconform::faults
