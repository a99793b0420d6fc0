#include "fakes/broker/node.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {
namespace {

const Handlers& all_handlers() {
  static const Handlers all = [] {
    Handlers joined;
    for (const auto family : {admin_acl_handlers, admin_broker_handlers, admin_clients_handlers, admin_groups_handlers,
                              admin_lite_handlers, admin_progress_handlers, admin_topics_handlers, admin_users_handlers,
                              assignment_handlers, heartbeat_handlers, lock_handlers, offsets_handlers, pop_handlers,
                              pull_handlers, query_message_handlers, send_handlers, transaction_handlers}) {
      std::ranges::copy(family(), std::back_inserter(joined));
    }
    std::ranges::sort(joined, {}, &Handler::code);
    return joined;
  }();
  return all;
}

Answer dispatch(Request& request) {
  const int32_t code = request.frame.code;
  try {
    check_access(request);
    const Handlers& handlers = all_handlers();
    const auto found = std::ranges::lower_bound(handlers, code, {}, &Handler::code);
    if (found == handlers.end() || found->code != code || !wire::server_has(request.dialect().server, code)) {
      throw model::Refusal(model::Code::not_supported, fmt::format(" request type {} not supported", code));
    }
    return found->handle(request);
  } catch (const model::Refusal& refused) {
    return request.refusal(refused);
  } catch (const DecodeError& error) {
    return request.refusal({model::Code::system_error, error.what()});
  }
}

}  // namespace

Node::Node(model::Broker& shared_state, int broker_id)
    : state(shared_state), id(broker_id), started_ms(shared_state.model.now()), clients(shared_state) {}

void Node::handle(const wire::Frame& request, const Peer& peer, wire::RemotingReply reply) {
  reply = wire::replying_as(state.model.dialect.server, request, std::move(reply));
  Request handled{*this, state, request, peer, reply};
  if (Answer answer = dispatch(handled)) {
    reply(std::move(*answer));
  }
}

void Node::disconnected(const wire::RemotingPeer& peer) {
  clients.disconnected(peer);
}

void Node::after_reset() {
  clients.remove_silent_members();
  for (const auto& [group, consumers] : clients.consumer_groups()) {
    admit_consumer_group(state, group);
  }
}

int64_t Node::unlock_queues_of_gone_clients() {
  const std::vector<std::string> groups = locks.unlock_if([&](const std::string& group, const std::string& client_id) {
    const ConsumerGroup* consumers = clients.consumers(group);
    return consumers == nullptr || !consumers->members.contains(client_id);
  });
  for (const std::string& group : std::set(groups.begin(), groups.end())) {
    clients.tell_members_changed(group);
  }
  return std::ssize(groups);
}

void Node::forget() {
  clients.clear();
  locks.clear();
}

}  // namespace rmqconform::broker
