#include "fakes/faults/session.hpp"

#include <fmt/format.h>

#include "fakes/faults/faulted_request.hpp"

namespace rmqconform::faults {

Session::Session(Tap& tap, const wire::Node& node, wire::Protocol protocol, std::shared_ptr<wire::Link> link)
    : tap_(tap),
      id_(++tap.connections_),
      node_(node.name),
      server_(node.server),
      protocol_(protocol),
      link_(std::move(link)) {}

void Session::open() {
  tap_.sessions_.emplace(id_, shared_from_this());
  tap_.note(new_event("connected"));
}

void Session::silence() {
  silent_ = true;
  link_->silence();
}

Exchange Session::new_exchange() {
  // Made late, because only the first byte tells whether it is TLS.
  if (!connection_) {
    connection_ =
        std::make_shared<const Connection>(Connection{id_, node_, link_->client(), link_->server(), link_->uses_tls()});
  }
  return {.time_us = tap_.now_us(), .connection = connection_, .protocol = protocol_};
}

JsonObject Session::new_event(std::string_view kind) const {
  return {{"event", kind}, {"node", node_}, {"connection", static_cast<int64_t>(id_)}};
}

void Session::note_malformed(std::string_view bytes, std::string_view reason) {
  constexpr size_t kept_bytes = 1024;
  Exchange exchange = new_exchange();
  exchange.op = "unknown";
  exchange.outcome = Outcome::malformed;
  exchange.reply_time_us = exchange.time_us;
  exchange.request = Bytes(std::string(bytes.substr(0, kept_bytes)));
  exchange.note = reason;
  tap_.journal.add(std::move(exchange));
}

void Session::track(uint64_t seq, std::shared_ptr<FaultedRequest> faulted) {
  constexpr size_t max_open_requests = 65'536;
  constexpr size_t max_open_bytes = size_t{256} << 20U;
  open_bytes_ += faulted->request_bytes();
  open_.emplace(seq, std::move(faulted));
  if ((open_.size() > max_open_requests || open_bytes_ > max_open_bytes) && link_->is_open()) {
    note_malformed({}, fmt::format("{} requests of {} bytes are open on one connection; the limits are {} and {}",
                                   open_.size(), open_bytes_, max_open_requests, max_open_bytes));
    link_->close();
  }
}

void Session::untrack(uint64_t seq) {
  if (const auto taken = open_.extract(seq)) {
    open_bytes_ -= taken.mapped()->request_bytes();
  }
}

void Session::end(bool by_client) {
  if (std::exchange(ended_, true)) {
    return;
  }
  tap_.sessions_.erase(id_);
  for (const auto& [seq, faulted] : std::exchange(open_, {})) {
    faulted->abandon(Outcome::closed);
  }
  leave(by_client);
  JsonObject event = new_event("disconnected");
  event["by"] = by_client ? "client" : "server";
  tap_.note(std::move(event));
}

}  // namespace rmqconform::faults
