#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "fakes/faults/faulted_request.hpp"

namespace rmqconform::faults {

class Call;

class GrpcSession final : public Session, public wire::CallObserver {
 public:
  GrpcSession(Tap& tap, const wire::Node& node, std::shared_ptr<wire::Link> link,
              std::shared_ptr<wire::Streams> streams);

  void call_began(int32_t stream, std::string_view path, wire::Metadata metadata) override;
  void message(int32_t stream, Bytes message) override;
  void half_closed(int32_t stream) override;
  void cancelled(int32_t stream) override;
  void refused(std::string_view bytes, std::string_view reason) override { note_malformed(bytes, reason); }
  void closed(bool by_client) override { end(by_client); }

  wire::GrpcService& service() { return service_; }
  wire::Streams& streams() { return *streams_; }
  void forget(int32_t stream) { calls_.erase(stream); }

 private:
  std::shared_ptr<Call> find_call(int32_t stream) const;
  void leave(bool by_client) override;

  wire::GrpcService& service_;
  std::shared_ptr<wire::Streams> streams_;
  std::map<int32_t, std::shared_ptr<Call>> calls_;
};

// One HTTP/2 stream, as the back end sees it and as the client does.
class Call : public wire::GrpcCall, public std::enable_shared_from_this<Call> {
 public:
  Call(std::shared_ptr<GrpcSession> session, int32_t stream, std::string_view method, wire::Metadata metadata);

  const std::string& method() const override { return method_; }
  const wire::Metadata& metadata() const override { return *handed_metadata_; }
  const Address& address() const override { return session_->link().client(); }
  std::optional<int64_t> timeout_ms() const override;
  bool is_open() const override { return !over_ && session_->link().is_open(); }

  // From the client.
  virtual void received(Bytes message) = 0;
  virtual void half_closed() = 0;
  // The stream was reset, or its connection has closed.
  virtual void lost(Outcome outcome, bool by_client) = 0;

  // For the call's requests.
  virtual void hand_over(const Exchange& request, const std::shared_ptr<FaultedRequest>& faulted);
  virtual void return_reply(const Reply& reply, const Actions& spoiling) = 0;
  void reset(uint32_t http2_error);

 protected:
  GrpcSession& session() const { return *session_; }
  int32_t stream() const { return stream_; }
  Exchange new_exchange(Bytes request, std::string_view operation) const;
  std::shared_ptr<FaultedRequest> new_request(Exchange exchange);
  void write_messages(const std::vector<Bytes>& messages, const Actions& spoiling) const;
  // Forgets the stream, and returns false if that has happened before.
  bool set_over();
  // Tells the back end, if it knows of the call and has not finished it, and returns whether that was so.
  bool tell_ended(bool by_client);
  void set_finished() { known_to_back_end_ = false; }

 private:
  std::shared_ptr<GrpcSession> session_;
  int32_t stream_;
  std::string method_;
  std::shared_ptr<const wire::Metadata> metadata_;
  std::shared_ptr<const wire::Metadata> handed_metadata_;  // After any edit.
  bool known_to_back_end_ = false;
  bool over_ = false;
};

// Every method but Telemetry: one request, and a reply that is passed on when it is whole.
std::shared_ptr<Call> make_single_call(std::shared_ptr<GrpcSession> session, int32_t stream, std::string_view method,
                                       wire::Metadata metadata);
std::shared_ptr<Call> make_telemetry_call(std::shared_ptr<GrpcSession> session, int32_t stream,
                                          wire::Metadata metadata);

constexpr std::string_view telemetry_method = "Telemetry";

}  // namespace rmqconform::faults
