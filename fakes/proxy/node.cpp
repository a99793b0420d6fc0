// Like the real proxy, this answers PullMessage and the three offset calls with UNIMPLEMENTED.
#include "fakes/proxy/node.hpp"

#include <fmt/core.h>
#include <google/protobuf/arena.h>

#include <algorithm>
#include <array>

#include "fakes/proxy/handlers.hpp"

namespace rmqconform::proxy {
namespace {

// Keeps a call's protobuf objects off the heap.
class CallArena {
 public:
  template <class Type>
  Type& make() {
    return *google::protobuf::Arena::CreateMessage<Type>(&arena_);
  }

 private:
  alignas(8) std::array<char, 4096> block_;
  google::protobuf::Arena arena_{block_.data(), block_.size()};
};

bool parse_request(const Call& call, google::protobuf::MessageLite& request) {
  if (request.ParseFromArray(call.bytes.view().data(), static_cast<int>(call.bytes.size()))) {
    return true;
  }
  call.grpc->finish(grpc_unknown, {});
  return false;
}

template <class Request, class Reply>
void serve(const Call& call, void (*handler)(const Call&, const Request&, Reply&)) {
  CallArena arena;
  auto& request = arena.make<Request>();
  if (!parse_request(call, request)) {
    return;
  }
  auto& reply = arena.make<Reply>();
  try {
    admit_call(call);
    set_status(*reply.mutable_status(), v2::OK);
    handler(call, request, reply);
  } catch (const std::runtime_error&) {
    reply.Clear();
    *reply.mutable_status() = current_status();
  }
  call.grpc->write(reply.SerializeAsString());
  call.grpc->finish(grpc_ok, {});
}

template <class Reply, class Request>
void serve_stream(const Call& call, void (*handler)(const Call&, const Request&)) {
  CallArena arena;
  auto& request = arena.make<Request>();
  if (!parse_request(call, request)) {
    return;
  }
  try {
    admit_call(call);
  } catch (const Failure&) {
    Reply reply;
    *reply.mutable_status() = current_status();
    call.grpc->write(reply.SerializeAsString());
    call.grpc->finish(grpc_ok, {});
    return;
  }
  handler(call, request);
}

template <auto handler>
void unary(const Call& call) {
  serve(call, handler);
}

template <class Reply, auto handler>
void streaming(const Call& call) {
  serve_stream<Reply>(call, handler);
}

void unimplemented(const Call& call) {
  call.grpc->finish(grpc_unimplemented, fmt::format("Method {}{} is unimplemented", wire::grpc_service_path.substr(1),
                                                    call.grpc->method()));
}

struct Method {
  std::string_view name;
  void (*serve)(const Call&);
};

constexpr auto methods = std::to_array<Method>({
    {"SendMessage", unary<send_message>},
    {"ReceiveMessage", streaming<v2::ReceiveMessageResponse, receive_message>},
    {"AckMessage", unary<ack_message>},
    {"ChangeInvisibleDuration", unary<change_invisible_duration>},
    {"ForwardMessageToDeadLetterQueue", unary<forward_to_dead_letter_queue>},
    {"QueryRoute", unary<query_route>},
    {"QueryAssignment", unary<query_assignment>},
    {"Heartbeat", unary<heartbeat>},
    {"NotifyClientTermination", unary<terminate_client>},
    {"Telemetry", streaming<v2::TelemetryCommand, telemetry>},
    {"EndTransaction", unary<end_transaction>},
    {"RecallMessage", unary<recall_message>},
    {"SyncLiteSubscription", unary<sync_lite_subscription>},
    {"PullMessage", unimplemented},
    {"UpdateOffset", unimplemented},
    {"GetOffset", unimplemented},
    {"QueryOffset", unimplemented},
});

}  // namespace

Node::Node(model::Model& shared_state, const wire::Node& described, const AllProxies& all_proxies)
    : state(shared_state),
      name(described.name),
      advertised(described.advertised),
      proxies(all_proxies),
      sessions(shared_state),
      transactions(shared_state.timeline) {}

Node::~Node() {
  for (const auto& [call, poll] : polls) {
    poll.broker->pop_polls.cancel(poll.waiter);
  }
}

void Node::handle(const std::shared_ptr<wire::GrpcCall>& call, const Bytes& message) {
  const auto* method = std::ranges::find(methods, call->method(), &Method::name);
  if (method == methods.end()) {
    call->finish(grpc_unimplemented, "Method not found: " + wire::grpc_path(call->method()).substr(1));
    return;
  }
  method->serve({*this, state, call, message, wire::metadata_value(call->metadata(), "x-mq-client-id")});
  // We hear no more of a stream that we finished ourselves.
  if (!call->is_open() && method->name == "Telemetry") {
    end_telemetry(*this, *call);
  }
}

void Node::ended(wire::GrpcCall& call) {
  if (const auto poll = polls.extract(&call)) {
    poll.mapped().broker->pop_polls.cancel(poll.mapped().waiter);
  } else if (call.method() == "Telemetry") {
    end_telemetry(*this, call);
  }
}

Session* Node::settled_session(std::string_view client_id) {
  if (Session* own = sessions.find(client_id); own != nullptr && own->settings) {
    return own;
  }
  for (const auto& other : proxies) {
    const Session* known = other->sessions.find(client_id);
    if (known != nullptr && known->settings && known->settings->has_subscription()) {
      Session& own = sessions.refresh(client_id);
      own.settings = known->settings;
      return &own;
    }
  }
  return nullptr;
}

void Node::forget() {
  while (!sessions.all().empty()) {
    sessions.remove(sessions.all().begin()->first);
  }
  transactions.clear();
  while (!streams.empty()) {
    const std::shared_ptr<wire::GrpcCall> stream = streams.begin()->second.call;
    end_telemetry(*this, *stream);
  }
}

}  // namespace rmqconform::proxy
