#include "fakes/nameserver/node.hpp"

#include <fmt/core.h>

#include "fakes/nameserver/handlers.hpp"

namespace rmqconform::nameserver {
namespace {

wire::Frame not_supported(Node& /*node*/, const wire::Frame& request) {
  return wire::reply_to(request, static_cast<int32_t>(model::Code::not_supported),
                        fmt::format(" request type {} not supported", request.code));
}

auto handler_of(int32_t code) {
  switch (code) {
    case 100:
      return put_setting;
    case 101:
      return get_setting;
    case 102:
      return delete_setting;
    case 105:
      return topic_route;
    case 106:
      return cluster_info;
    case 205:
      return wipe_write_permission;
    case 206:
      return all_topics;
    case 216:
      return delete_route;
    case 219:
      return list_settings;
    case 224:
      return topics_of_cluster;
    case 304:
      return system_topics;
    case 327:
      return add_write_permission;
    default:
      return not_supported;
  }
}

}  // namespace

wire::Frame reply_with(const wire::Frame& request, const Json& body, wire::BrokerIds broker_ids) {
  wire::Frame answer = wire::reply_to(request);
  answer.body = Bytes(wire::write_loose_json(body, broker_ids));
  return answer;
}

void Node::handle(const wire::Frame& request, const std::shared_ptr<wire::RemotingPeer>& /*peer*/,
                  wire::RemotingReply reply) {
  reply(handler_of(request.code)(*this, request));
}

}  // namespace rmqconform::nameserver
