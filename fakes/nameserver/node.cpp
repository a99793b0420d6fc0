#include "fakes/nameserver/node.hpp"

#include <fmt/core.h>

#include <array>
#include <ranges>

#include "fakes/nameserver/handlers.hpp"

namespace rmqconform::nameserver {

wire::Frame reply_with(const wire::Frame& request, const Json& body, wire::BrokerIds broker_ids) {
  wire::Frame answer = wire::reply_to(request);
  answer.body = Bytes(wire::write_loose_json(body, broker_ids));
  return answer;
}

void Node::handle(const wire::Frame& request, const std::shared_ptr<wire::RemotingPeer>& /*peer*/,
                  wire::RemotingReply reply) {
  static const std::array families = {route_handlers(), settings_handlers(), topic_lists_handlers()};
  const model::Dialect& dialect = model.dialect;
  reply = wire::replying_as(dialect.server, request, std::move(reply));
  for (const Handler& handler : families | std::views::join) {
    if (handler.code == request.code) {
      reply(handler.handle(*this, request));
      return;
    }
  }
  if (dialect.nameserver_answers_unknown_requests || wire::server_has(dialect.server, request.code)) {
    reply(wire::reply_to(request, static_cast<int32_t>(model::Code::not_supported),
                         fmt::format(" request type {} not supported", request.code)));
  }
}

}  // namespace rmqconform::nameserver
