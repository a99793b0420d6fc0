#pragma once

#include <map>
#include <memory>
#include <string>

#include "fakes/faults/tap.hpp"

namespace rmqconform::faults {

class FaultedRequest;

// One client connection in the tap: what both protocols share.
class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Tap& tap, const wire::Node& node, wire::Protocol protocol, std::shared_ptr<wire::Link> link);
  virtual ~Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  void open();
  Tap& tap() { return tap_; }
  wire::Link& link() { return *link_; }
  const std::string& node() const { return node_; }
  ServerVersion server() const { return server_; }
  bool is_silent() const { return silent_; }
  void silence();

  // An exchange that starts now on this connection.
  Exchange new_exchange();
  JsonObject new_event(std::string_view kind) const;
  void note_malformed(std::string_view bytes, std::string_view reason);

  // Open exchanges end with their connection.
  void track(uint64_t seq, std::shared_ptr<FaultedRequest> faulted);
  void untrack(uint64_t seq);
  // Once the link has closed. Does nothing the second time.
  void end(bool by_client);

 protected:
  const wire::Link& link() const { return *link_; }
  // Tells the back end that the client has gone.
  virtual void leave(bool by_client) = 0;

 private:
  Tap& tap_;
  uint64_t id_;
  std::string node_;
  ServerVersion server_;
  wire::Protocol protocol_;
  std::shared_ptr<wire::Link> link_;
  std::shared_ptr<const Connection> connection_;
  std::map<uint64_t, std::shared_ptr<FaultedRequest>> open_;
  size_t open_bytes_ = 0;
  bool silent_ = false;
  bool ended_ = false;
};

}  // namespace rmqconform::faults
