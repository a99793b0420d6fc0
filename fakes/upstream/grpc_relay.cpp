#include <fmt/format.h>

#include <unordered_map>

#include "base/text.hpp"
#include "fakes/net/http2.hpp"
#include "fakes/net/port.hpp"
#include "fakes/upstream/relays.hpp"
#include "fakes/wire/rocketmq.pb.h"

namespace rmqconform::upstream {
namespace {

constexpr int unavailable_status = 14;

bool is_telemetry(const wire::GrpcCall& call) {
  return call.method() == "Telemetry";
}

// One of our proxy nodes.
struct ProxyFront {
  Address address;
  ProxiesByBroker proxies;
  int times_forgotten = 0;
};

v2::Endpoints endpoints_at(const std::vector<Address>& addresses) {
  v2::Endpoints endpoints;
  for (const Address& given : addresses) {
    endpoints.set_scheme(given.is_ipv6() ? v2::IPv6 : v2::IPv4);
    v2::Address& address = *endpoints.add_addresses();
    address.set_host(given.host);
    address.set_port(given.port);
  }
  return endpoints;
}

// Where the client believes us to be, which survives port mapping; or else where we say that we are.
template <class Request>
v2::Endpoints asked_endpoints(const Bytes& message, const Address& front) {
  Request request;
  if (request.ParseFromArray(message.view().data(), static_cast<int>(message.size())) &&
      !request.endpoints().addresses().empty()) {
    return request.endpoints();
  }
  return endpoints_at({front});
}

void lead_to_us(v2::MessageQueue& queue, v2::Endpoints asked, const ProxiesByBroker& proxies) {
  v2::Endpoints& answered = *queue.mutable_broker()->mutable_endpoints();
  // An IPv6 host keeps the real proxy's spelling, which a client may fail to parse.
  for (v2::Address& ours : *asked.mutable_addresses()) {
    for (const v2::Address& theirs : answered.addresses()) {
      if (ours.host() == "[" + theirs.host() + "]") {
        ours.set_host(theirs.host());
      }
    }
  }
  const auto own = proxies.find(queue.broker().name());
  answered = own == proxies.end() || own->second.empty() ? asked : endpoints_at(own->second);
}

// A stock proxy puts its own port in routes.
std::string with_our_endpoints(std::string_view method, const Bytes& request, std::string reply,
                               const ProxyFront& front) {
  if (v2::QueryRouteResponse route; method == "QueryRoute" && route.ParseFromString(reply)) {
    const v2::Endpoints asked = asked_endpoints<v2::QueryRouteRequest>(request, front.address);
    for (v2::MessageQueue& queue : *route.mutable_message_queues()) {
      lead_to_us(queue, asked, front.proxies);
    }
    return route.SerializeAsString();
  }
  if (v2::QueryAssignmentResponse shares; method == "QueryAssignment" && shares.ParseFromString(reply)) {
    const v2::Endpoints asked = asked_endpoints<v2::QueryAssignmentRequest>(request, front.address);
    for (v2::Assignment& share : *shares.mutable_assignments()) {
      lead_to_us(*share.mutable_message_queue(), asked, front.proxies);
    }
    return shares.SerializeAsString();
  }
  return reply;
}

std::string percent_decoded(std::string_view encoded) {
  std::string decoded;
  for (size_t index = 0; index < encoded.size(); ++index) {
    const auto escaped = encoded[index] == '%' ? from_hex(encoded.substr(index + 1, 2)) : std::nullopt;
    decoded += escaped.value_or(std::string(1, encoded[index]));
    index += escaped ? 2 : 0;
  }
  return decoded;
}

// One connection to the real proxy.
class RealProxyConnection final : public net::Codec, public wire::LinkObserver {
 public:
  RealProxyConnection(std::shared_ptr<net::Channel> channel, const ProxyFront& front)
      : channel_(std::move(channel)), front_(front) {}

  bool takes_calls() const { return channel_->is_open() && !sent_away_; }
  bool is_over() const { return !channel_->is_open() && calls_.empty(); }
  bool carries(const wire::GrpcCall& call) const { return streams_.contains(&call); }

  void forward(const std::shared_ptr<wire::GrpcCall>& call, const Bytes& message) {
    if (!carries(*call)) {
      const int32_t opened = http2_.request(headers_for(*call));
      streams_[call.get()] = opened;
      calls_[opened] = {call, message};
    }
    const int32_t stream = streams_.at(call.get());
    std::string framed;
    wire::append_grpc_message(framed, message.view());
    http2_.write(stream, framed);
    if (!is_telemetry(*call)) {
      http2_.end(stream);
    }
    channel_->flush_soon();
  }

  void end(const wire::GrpcCall& call) {
    const int32_t stream = streams_.at(&call);
    if (call.is_open()) {
      http2_.end(stream);
    } else {
      http2_.reset(stream, NGHTTP2_CANCEL);
      take(stream);
    }
    channel_->flush_soon();
  }

  void end_streams() {
    for (const auto& [call, stream] : std::unordered_map(streams_)) {
      if (calls_.contains(stream) && is_telemetry(*call)) {
        http2_.end(stream);
        take(stream)->finish(0, {});
      }
    }
    if (channel_->is_open()) {
      channel_->flush_soon();
    }
  }

  wire::LinkObserver& observer() override { return *this; }
  size_t buffered_bytes() const override { return http2_.buffered_bytes(); }
  std::string_view unfinished() const override { return http2_.unfinished(); }

  void received(std::string_view bytes) override {
    http2_.receive(bytes);
    while (const auto event = http2_.next_event()) {
      pass_back(*event);
    }
  }

  void produce() override {
    for (auto bytes = http2_.next_output(); !bytes.empty(); bytes = http2_.next_output()) {
      channel_->write(bytes);
    }
  }

  void refused(std::string_view /*bytes*/, std::string_view reason) override { trouble_ = reason; }

  void closed(bool /*by_peer*/) override {
    while (!calls_.empty()) {
      take(calls_.begin()->first)->finish(unavailable_status, "the real proxy: " + trouble_);
    }
  }

 private:
  struct Forwarded {
    std::shared_ptr<wire::GrpcCall> call;
    Bytes request;
  };

  wire::Metadata headers_for(const wire::GrpcCall& call) const {
    wire::Metadata headers = {{":method", "POST"},
                              {":scheme", "http"},
                              {":authority", channel_->server().to_string()},
                              {":path", wire::grpc_path(call.method())}};
    for (const auto& [name, value] : call.metadata()) {
      if (name == "x-mq-client-id" && !value.empty() && front_.times_forgotten > 0) {
        headers.emplace_back(name, fmt::format("{}@{}-{}", value, front_.address.port, front_.times_forgotten));
        continue;
      }
      // Messages have been inflated on their way in.
      if (!name.starts_with(':') && name != "grpc-encoding" && name != "content-length") {
        headers.emplace_back(name, value);
      }
    }
    return headers;
  }

  std::shared_ptr<wire::GrpcCall> take(int32_t stream) {
    auto call = std::move(calls_.extract(stream).mapped().call);
    streams_.erase(call.get());
    return call;
  }

  void pass_back(const net::Http2::Event& event) {
    using Kind = net::Http2::Event::Kind;
    sent_away_ = sent_away_ || event.kind == Kind::go_away;
    const auto found = calls_.find(event.stream);
    if (found == calls_.end()) {
      return;
    }
    if (event.kind == Kind::message) {
      const auto [call, request] = found->second;
      call->write(with_our_endpoints(call->method(), request, std::string(event.message.view()), front_));
    } else if (const auto status = to_integer(wire::metadata_value(event.headers, "grpc-status"))) {
      http2_.end(event.stream);
      take(event.stream)
          ->finish(static_cast<int>(*status), percent_decoded(wire::metadata_value(event.headers, "grpc-message")));
    } else if (event.kind != Kind::headers) {
      take(event.stream)->finish(unavailable_status, "the real proxy ended the stream with no status");
    }
  }

  std::shared_ptr<net::Channel> channel_;
  const ProxyFront& front_;
  net::Http2 http2_{net::Http2::Side::client};
  std::unordered_map<int32_t, Forwarded> calls_;
  std::unordered_map<const wire::GrpcCall*, int32_t> streams_;
  std::string trouble_ = "the connection was refused or lost";
  bool sent_away_ = false;
};

class ProxyRelay final : public GrpcRelay {
 public:
  ProxyRelay(net::Loop& loop, Address proxy, ProxyFront front)
      : loop_(loop), proxy_(std::move(proxy)), front_(std::move(front)) {}

  void handle(const std::shared_ptr<wire::GrpcCall>& call, const Bytes& message) override {
    RealProxyConnection* connection = connection_carrying(*call);
    (connection != nullptr ? *connection : current_connection()).forward(call, message);
  }

  void ended(wire::GrpcCall& call) override {
    if (RealProxyConnection* connection = connection_carrying(call)) {
      connection->end(call);
    }
  }

  void forget_clients() override {
    ++front_.times_forgotten;
    for (const auto& connection : connections_) {
      connection->end_streams();
    }
  }

 private:
  RealProxyConnection* connection_carrying(const wire::GrpcCall& call) const {
    const auto found =
        std::ranges::find_if(connections_, [&](const auto& connection) { return connection->carries(call); });
    return found != connections_.end() ? found->get() : nullptr;
  }

  RealProxyConnection& current_connection() {
    if (connections_.empty() || !connections_.back()->takes_calls()) {
      std::erase_if(connections_, [](const auto& connection) { return connection->is_over(); });
      net::connect_to(loop_, proxy_, [&](const std::shared_ptr<net::Channel>& channel) {
        return connections_.emplace_back(std::make_shared<RealProxyConnection>(channel, front_));
      });
    }
    return *connections_.back();
  }

  net::Loop& loop_;
  Address proxy_;
  ProxyFront front_;
  std::vector<std::shared_ptr<RealProxyConnection>> connections_;  // All but the last only finish their calls.
};

}  // namespace

std::unique_ptr<GrpcRelay> make_grpc_relay(net::Loop& loop, Address proxy, Address front, ProxiesByBroker proxies) {
  return std::make_unique<ProxyRelay>(loop, std::move(proxy), ProxyFront{std::move(front), std::move(proxies)});
}

}  // namespace rmqconform::upstream
