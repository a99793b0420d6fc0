#include <algorithm>

#include "captures/decoding/protocol_decoder.hpp"
#include "fakes/wire/binary.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/remoting.hpp"

namespace rmqconform::captures {
namespace {

template <size_t Size>
bool is_among(std::string_view op, const std::array<std::string_view, Size>& ops) {
  return std::ranges::find(ops, op) != ops.end();
}

constexpr auto only_from_servers = std::to_array<std::string_view>(
    {"check_transaction", "members_changed", "reset_offset", "consumer_status", "push_reply", "unsubscribe_lite"});
// An administrator asks these of a broker, which passes them on to a client.
constexpr auto from_either = std::to_array<std::string_view>({"running_info", "verify_message"});
constexpr auto to_nameservers = std::to_array<std::string_view>(
    {"route", "cluster_info", "list_topics", "put_setting", "get_setting", "delete_setting", "list_settings",
     "register_broker", "unregister_broker", "register_topic", "wipe_write_permission", "add_write_permission",
     "broker_members", "broker_heartbeat"});

class RemotingDecoder final : public ProtocolDecoder {
 public:
  RemotingDecoder(std::shared_ptr<TrackedConnection> connection, ExchangeTracker& tracker)
      : connection_(std::move(connection)), tracker_(tracker) {}

  std::optional<size_t> frame_size(std::string_view bytes) const override { return wire::frame_size(bytes); }

  void frame(Side side, std::string_view frame) override { accept(side, copy_of(frame), false); }

  // Its header alone says most of what there is to know.
  void cut_frame(Side side, std::string_view start) override {
    try {
      wire::Reader reader(start);
      reader.take(sizeof(uint32_t));
      reader.take(reader.read<uint32_t>() & 0xFFFFFFU);
      std::string header(start.substr(0, start.size() - reader.rest().size()));
      wire::overwrite(header, 0, static_cast<uint32_t>(header.size() - sizeof(uint32_t)));
      accept(side, Bytes(std::move(header)), true);
    } catch (const DecodeError&) {
      return;  // The caller counts its bytes as skipped.
    }
  }

  void lost_frames(Side /*side*/) override {}

  void garbage(Side side, std::string_view bytes, std::string_view cause) override {
    constexpr size_t kept_bytes = 256;
    tracker_.begin(connection_, 0,
                   {.outcome = Outcome::malformed,
                    .from_server = side != connection_->client_side,
                    .op = wire::operation_of(""),
                    .request = Bytes(std::string(bytes.substr(0, kept_bytes))),
                    .note = std::string(cause)});
  }

  void end(bool /*closed*/) override {}

 private:
  static uint64_t call_of(Side asker, int32_t opaque) { return uint64_t{asker} << 32U | static_cast<uint32_t>(opaque); }

  void accept(Side side, Bytes bytes, bool cut) {
    const wire::Frame frame = wire::decode_frame(bytes);
    if (frame.is_reply) {
      accept_reply(call_of(1 - side, frame.opaque), frame, std::move(bytes), cut);
      return;
    }
    const std::string_view op = wire::operation_of(frame.code);
    if (!connection_->client_side) {
      connection_->orient(is_among(op, only_from_servers) || is_among(op, from_either) ? 1 - side : side);
    }
    const bool from_server = side != connection_->client_side;
    learn_names(op, frame, from_server);
    tracker_.begin(connection_, call_of(side, frame.opaque),
                   {.outcome = frame.oneway ? Outcome::oneway : Outcome::open,
                    .from_server = from_server,
                    .op = op,
                    .request = std::move(bytes),
                    .request_cut = cut});
  }

  void accept_reply(uint64_t call, const wire::Frame& frame, Bytes bytes, bool cut) {
    Exchange* exchange = tracker_.find(*connection_, call);
    if (exchange == nullptr) {
      connection_->skipped.add_one(Skip::replies_without_request, bytes.size());
      return;
    }
    exchange->reply_cut = cut;
    if ((exchange->op == "route" || exchange->op == "cluster_info") && !frame.body.empty()) {
      tracker_.names().read_brokers(frame.body.view());
    }
    tracker_.add_reply(*connection_, call, std::move(bytes));
    tracker_.finish(*connection_, call, Outcome::answered);
  }

  void learn_names(std::string_view op, const wire::Frame& request, bool from_server) {
    if (!knows_server_) {
      const std::string_view broker = request.get(request.find("n") != nullptr ? "n" : "bname");
      const bool nameserver = is_among(op, to_nameservers);
      tracker_.names().add_server(connection_->server, nameserver ? wire::Role::nameserver : wire::Role::broker,
                                  broker);
      knows_server_ = nameserver || !broker.empty();
    }
    if (from_server || !connection_->client_id.empty()) {
      return;
    }
    tracker_.name_client(*connection_, request.get("clientID"));
    try {
      if (op == "heartbeat") {
        tracker_.name_client(*connection_, text(wire::parse_loose_json(request.body.view()), "clientID"));
      }
    } catch (const DecodeError&) {
      return;  // The exchange itself reports this.
    }
  }

  std::shared_ptr<TrackedConnection> connection_;
  ExchangeTracker& tracker_;
  bool knows_server_ = false;
};

}  // namespace

std::unique_ptr<ProtocolDecoder> remoting_decoder(std::shared_ptr<TrackedConnection> connection,
                                                  ExchangeTracker& tracker) {
  return std::make_unique<RemotingDecoder>(std::move(connection), tracker);
}

}  // namespace rmqconform::captures
