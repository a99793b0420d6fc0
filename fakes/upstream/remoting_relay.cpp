#include <fmt/format.h>

#include <unordered_map>

#include "fakes/net/codecs.hpp"
#include "fakes/net/port.hpp"
#include "fakes/upstream/admin.hpp"
#include "fakes/upstream/relays.hpp"
#include "fakes/wire/loose_json.hpp"

namespace rmqconform::upstream {
namespace {

// The first advertised address in a route or a list of brokers that we do not stand in front of.
std::optional<std::string> address_without_front(const Json& body, const AddressMap& fronts) {
  JsonArray brokers = items(body, "brokerDatas");
  for (const auto& listed : members(body, "brokerAddrTable")) {
    brokers.push_back(listed.value());
  }
  for (const Json& broker : brokers) {
    for (const auto& address : members(broker, "brokerAddrs")) {
      if (!fronts.contains(as_text(address.value()))) {
        return std::string(as_text(address.value()));
      }
    }
  }
  return std::nullopt;
}

// On the text, because some clients read these bodies by their layout.
std::string with_our_addresses(std::string_view body, const AddressMap& fronts) {
  std::string rewritten;
  while (!body.empty()) {
    const std::string_view part = body.substr(0, body.find('"'));
    const auto front = fronts.find(part);
    rewritten += front != fronts.end() ? front->second : part;
    rewritten += body.substr(part.size(), 1);
    body.remove_prefix(std::min(body.size(), part.size() + 1));
  }
  return rewritten;
}

wire::Frame kept_on_path(int32_t request, wire::Frame reply, const AddressMap& fronts) {
  constexpr int32_t system_error = 1;
  const bool names_brokers =
      request == wire::code_of("GET_ROUTEINFO_BY_TOPIC") || request == wire::code_of("GET_BROKER_CLUSTER_INFO") ||
      request == wire::code_of("QUERY_TOPICS_BY_CONSUMER") || request == wire::code_of("GET_SYSTEM_TOPIC_LIST_FROM_NS");
  if (!names_brokers || reply.body.empty()) {
    return reply;
  }
  if (const auto stranger = address_without_front(wire::parse_loose_json(reply.body.view()), fronts)) {
    return wire::reply_to(reply, system_error,
                          fmt::format("the broker at {} joined after rmqconform started; start it again", *stranger));
  }
  reply.body = Bytes(with_our_addresses(reply.body.view(), fronts));
  return reply;
}

// One client's connection to the real server.
class RealServerConnection final : public wire::FrameObserver {
 public:
  RealServerConnection(std::weak_ptr<wire::RemotingPeer> client, std::weak_ptr<wire::Link> server,
                       const AddressMap& fronts)
      : client_(std::move(client)), server_(std::move(server)), fronts_(fronts) {}

  void forward(wire::Frame request, wire::RemotingReply reply) {
    request.opaque = last_opaque_ = last_opaque_ == INT32_MAX ? 1 : last_opaque_ + 1;
    if (!request.oneway) {
      awaited_[request.opaque] = {request.code, std::move(reply)};
    }
    write(server_, request);
  }

  void close() {
    if (const auto server = server_.lock()) {
      server->close();
    }
  }

  void frame(Bytes bytes) override {
    wire::Frame frame = wire::decode_frame(bytes);
    if (frame.is_reply) {
      if (const auto awaited = awaited_.extract(frame.opaque)) {
        awaited.mapped().reply(kept_on_path(awaited.mapped().code, std::move(frame), fronts_));
      }
    } else if (const auto client = client_.lock()) {
      const int32_t opaque = frame.opaque;
      client->send(std::move(frame), [server = server_, opaque](wire::Frame answer) {
        answer.opaque = opaque;
        write(server, answer);
      });
    }
  }

  void refused(std::string_view /*bytes*/, std::string_view /*reason*/) override {}

  void closed(bool /*by_peer*/) override {
    if (const auto client = client_.lock()) {
      client->close();
    }
    awaited_.clear();
  }

 private:
  struct Awaited {
    int32_t code = 0;
    wire::RemotingReply reply;
  };

  static void write(const std::weak_ptr<wire::Link>& link, const wire::Frame& frame) {
    if (const auto server = link.lock()) {
      server->write(wire::encode_frame(frame));
    }
  }

  std::weak_ptr<wire::RemotingPeer> client_;
  std::weak_ptr<wire::Link> server_;
  const AddressMap& fronts_;
  std::unordered_map<int32_t, Awaited> awaited_;
  int32_t last_opaque_ = 0;
};

class RemotingRelay final : public wire::RemotingService {
 public:
  RemotingRelay(net::Loop& loop, Address server, AddressMap fronts)
      : loop_(loop), server_(std::move(server)), fronts_(std::move(fronts)) {}

  void handle(const wire::Frame& request, const std::shared_ptr<wire::RemotingPeer>& peer,
              wire::RemotingReply reply) override {
    if (!connections_.contains(peer.get())) {
      net::connect_to(loop_, server_, [&](const std::shared_ptr<net::Channel>& channel) {
        return net::remoting_codec(
            *channel, connections_[peer.get()] = std::make_shared<RealServerConnection>(peer, channel, fronts_));
      });
    }
    connections_.at(peer.get())->forward(request, std::move(reply));
  }

  void disconnected(const wire::RemotingPeer& peer) override {
    if (const auto connection = connections_.extract(&peer)) {
      connection.mapped()->close();
    }
  }

 private:
  net::Loop& loop_;
  Address server_;
  AddressMap fronts_;
  std::unordered_map<const wire::RemotingPeer*, std::shared_ptr<RealServerConnection>> connections_;
};

}  // namespace

std::unique_ptr<wire::RemotingService> make_remoting_relay(net::Loop& loop, Address server, AddressMap fronts) {
  return std::make_unique<RemotingRelay>(loop, std::move(server), std::move(fronts));
}

}  // namespace rmqconform::upstream
