#include "fakes/broker/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {
namespace {

struct Handler {
  int32_t code;
  Answer (*handle)(Request&);
};

constexpr auto handlers = std::to_array<Handler>({
    {10, send_message},
    {11, pull_messages},
    {12, query_by_key},
    {14, query_offset},
    {15, commit_offset},
    {17, update_topic},
    {18, update_topics},
    {21, all_topic_configs},
    {25, update_broker_config},
    {26, broker_config},
    {28, broker_status},
    {29, search_offset},
    {30, max_offset},
    {31, min_offset},
    {32, earliest_store_time},
    {33, view_by_offset},
    {34, heartbeat},
    {35, unregister_client},
    {36, send_back},
    {37, end_transaction},
    {38, list_members},
    {41, lock_queues},
    {42, unlock_queues},
    {46, check_filter},
    {200, update_group},
    {201, all_group_configs},
    {202, topic_stats},
    {203, consumer_connections},
    {204, producer_connections},
    {207, delete_group},
    {208, consume_stats},
    {215, delete_topic},
    {222, reset_offsets},
    {223, ask_consumer_status},
    {225, update_groups},
    {300, topic_consumers},
    {305, system_topics},
    {307, ask_running_info},
    {309, ask_to_consume},
    {310, send_message},
    {315, traffic_stats},
    {320, send_message},
    {324, send_reply},
    {325, send_reply},
    {328, all_producers},
    {343, group_topics},
    {345, group_subscription},
    {351, topic_config},
    {352, group_config},
    {361, pull_messages},
    {370, recall_message},
    {400, query_assignment},
    {401, set_consume_mode},
    {200050, pop_messages},
    {200051, ack_popped},
    {200053, change_invisible_time},
    {200151, ack_popped_batch},
});
static_assert(std::ranges::is_sorted(handlers, {}, &Handler::code));

Answer dispatch(Request& request) {
  const int32_t code = request.frame.code;
  try {
    check_signature(request);
    const auto* found = std::ranges::lower_bound(handlers, code, {}, &Handler::code);
    if (found == handlers.end() || found->code != code) {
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
