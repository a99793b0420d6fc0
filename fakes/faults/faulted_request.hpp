#pragma once

#include <memory>

#include "fakes/faults/rewrite.hpp"
#include "fakes/faults/session.hpp"

namespace rmqconform::faults {

// One request on its way through mutants, journal and fault rules, and its reply on the way back. Each protocol says
// how to hand a request to the other side, and how to return a reply.
class FaultedRequest : public std::enable_shared_from_this<FaultedRequest> {
 public:
  // The exchange's outcome is `oneway` if no reply is due.
  FaultedRequest(std::shared_ptr<Session> session, Exchange exchange);
  virtual ~FaultedRequest() = default;

  void begin();
  // The other side's reply. Only the first counts.
  void answer(Reply reply, bool gap = false);
  // The call or its connection ended first.
  void abandon(Outcome outcome);
  size_t request_bytes() const { return exchange_.request.size(); }

 protected:
  Session& session() const { return *session_; }
  const Exchange& exchange() const { return exchange_; }
  // Whether a reply that came now would go back as it is, unread.
  bool passes_reply_through() const;

  // To the back end, or to the client for a request from the server.
  virtual void hand_over(const Exchange& request) = 0;
  virtual void return_reply(const Reply& reply, const Actions& spoiling) = 0;
  virtual void reset_stream(uint32_t /*http2_error*/) {}
  virtual void go_away(uint32_t /*http2_error*/) {}

 private:
  using Step = void (FaultedRequest::*)();

  const Actions& actions() const;
  void take_fault(std::shared_ptr<const Rule> fault);
  std::shared_ptr<const Rule> choose_for_reply(Side side, const Reply& reply, Outcome outcome);
  void guarded(Step step);
  void pause_before(Step step);
  void add_to_journal();
  void end(Outcome outcome, const Reply& reply);

  void admit();
  void serve();
  bool is_refused_oneway_send() const;
  void take_reply();
  void push_and_pause();
  void conclude();
  void disrupt();

  void admit_from_server();
  void send_to_client();
  void take_clients_reply();

  std::shared_ptr<Session> session_;
  Exchange exchange_;
  Reply reply_;
  std::shared_ptr<const Rule> mutant_;
  std::shared_ptr<const Rule> fault_;
  uint64_t pause_ = 0;
  uint64_t releases_before_fault_ = 0;
  bool oneway_;
  bool answered_ = false;
  bool ended_ = false;
};

// What `corrupt` and `cut` make of a reply. `corrupt` leaves the first `kept` bytes, so that the framing holds.
void corrupt_bytes(std::string& bytes, size_t kept);
std::string_view cut_bytes(std::string_view bytes, const Actions& actions);

}  // namespace rmqconform::faults
