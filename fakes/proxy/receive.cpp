// ReceiveMessage. The real proxy may hold a poll right up to the call's deadline; we answer before it. A cancelled poll
// takes no message, where the real one takes some and gives them back.
#include <fmt/core.h>

#include <algorithm>

#include "fakes/proxy/delivery.hpp"
#include "fakes/proxy/handlers.hpp"
#include "fakes/proxy/metadata.hpp"
#include "fakes/proxy/settings.hpp"
#include "fakes/proxy/validation.hpp"

namespace rmqconform::proxy {
namespace {

constexpr int64_t shortest_poll_ms = 5 * second_ms;
constexpr int64_t shortest_quick_poll_ms = 50;
constexpr int64_t shortest_invisible_ms = 10 * second_ms;
constexpr int64_t renewed_invisible_ms = minute_ms;
constexpr size_t max_unacked_lite_messages = 100;

void end_receive(wire::GrpcCall& call, int64_t now_ms) {
  v2::ReceiveMessageResponse reply;
  set_milliseconds(*reply.mutable_delivery_timestamp(), now_ms);
  call.write(reply.SerializeAsString());
  call.finish(grpc_ok, {});
}

void write_receive_status(wire::GrpcCall& call, v2::Code code, std::string_view message = {}) {
  v2::ReceiveMessageResponse reply;
  set_status(*reply.mutable_status(), code, message);
  call.write(reply.SerializeAsString());
}

std::string disconnected(std::string_view client_id) {
  return fmt::format("The client [{}] is disconnected.", client_id);
}

// Answers one ReceiveMessage with what the broker popped for it.
struct Receiver {
  Node& node;
  model::Broker& broker;
  std::shared_ptr<wire::GrpcCall> call;
  std::string client_id;
  std::string group;
  std::string topic;
  model::Filter tags;
  int64_t max_attempts = 0;
  bool is_lite = false;
  bool auto_renew = false;

  void operator()(model::PopResult result) const {
    node.polls.erase(call.get());
    const bool found_any = !result.messages.empty();
    for (model::Popped& popped : result.messages) {
      popped.handle.log_offset = popped.message->log_offset;
    }
    std::erase_if(result.messages, [&](const model::Popped& popped) { return settles_itself(popped); });
    Session* session = node.sessions.find(client_id);
    if (result.messages.empty()) {
      write_receive_status(*call, v2::MESSAGE_NOT_FOUND, found_any ? "no match message" : "no new message");
    } else if (auto_renew && session == nullptr) {
      for (const model::Popped& popped : result.messages) {
        popped_message_of(popped).give_back(second_ms, true);
      }
      write_receive_status(*call, v2::MESSAGE_NOT_FOUND, disconnected(client_id));
    } else {
      write_receive_status(*call, v2::OK);
      deliver(result.messages, auto_renew ? &session->renewals : nullptr);
    }
    end_receive(*call, node.state.now());
  }

  PoppedMessage popped_message_of(const model::Popped& popped) const {
    const std::string_view lite_topic = is_lite ? popped.message->properties.get("__LITE_TOPIC") : "";
    return {&broker, {group, popped.message->topic, std::string(lite_topic), popped.handle}};
  }

  // The proxy itself acknowledges a message with the wrong tag, and dead-letters one that has used up its attempts.
  bool settles_itself(const model::Popped& popped) const {
    const bool is_wanted = tags.matches_exactly(*popped.message);
    if (is_wanted && popped.reconsume_times() < max_attempts) {
      return false;
    }
    try {
      if (is_wanted) {
        move_to_dead_letters(popped_message_of(popped));
      } else {
        broker.pops.ack(popped_message_of(popped).target);
      }
    } catch (const model::Refusal&) {
      // The message stays invisible, and we try again when it comes back.
      return true;
    }
    return true;
  }

  void deliver(const std::vector<model::Popped>& messages, Renewals* renewals) const {
    v2::ReceiveMessageResponse reply;
    v2::Message& message = *reply.mutable_message();
    for (const model::Popped& popped : messages) {
      message.Clear();
      describe_message(message, *popped.message, node.state.now());
      if (popped.message->topic != topic) {
        message.clear_topic();
        describe_topic(*message.mutable_topic(), topic);
      }
      v2::SystemProperties& system = *message.mutable_system_properties();
      system.set_receipt_handle(popped.handle.encode());
      system.set_queue_offset(popped.handle.offset);
      system.set_delivery_attempt(popped.reconsume_times() + 1);
      if (renewals != nullptr) {
        renewals->add(system.receipt_handle(), system.message_id(), popped_message_of(popped),
                      popped.reconsume_times());
      }
      call->write(reply.SerializeAsString());
    }
  }
};

int64_t poll_time_ms(const Call& call, const v2::ReceiveMessageRequest& request, const v2::Settings& settings) {
  const std::optional<int64_t> deadline_ms = call.grpc->timeout_ms();
  if (!deadline_ms) {
    throw Failure(v2::INTERNAL_SERVER_ERROR, "ReceiveMessage needs a deadline");
  }
  const bool quick = call.state.settings.quick;
  if (!quick && *deadline_ms < shortest_poll_ms) {
    // The real proxy compares versions as text.
    throw Failure(call.header("x-mq-client-version") < "5.0.3" ? v2::BAD_REQUEST : v2::ILLEGAL_POLLING_TIME,
                  "The deadline time remaining is not enough for polling, please check network condition");
  }
  const int64_t wanted_ms = request.has_long_polling_timeout()
                                ? milliseconds_of(request.long_polling_timeout())
                                : *deadline_ms - milliseconds_of(settings.request_timeout()) / 2;
  const int64_t allowed_ms =
      std::clamp(wanted_ms, quick ? shortest_quick_poll_ms : shortest_poll_ms, longest_poll_ms(call.state.settings));
  return std::min(allowed_ms, *deadline_ms - std::min(*deadline_ms / 2, second_ms));
}

// Like the real proxy, heeds the broker that the client names and not the queue.
model::Broker& broker_to_read(const Call& call, const v2::MessageQueue& queue) {
  TopicView view = look_up_topic(call.state, queue.topic().name());
  require_route(view, queue.topic().name());
  std::erase_if(view.route, [](const model::RouteEntry& entry) { return !is_readable(entry); });
  if (view.route.empty()) {
    throw processor_failure(v2::FORBIDDEN, "no readable queue");
  }
  for (const model::RouteEntry& entry : view.route) {
    if (entry.broker->name == queue.broker().name()) {
      return *entry.broker;
    }
  }
  return *view.route[call.node.turn++ % view.route.size()].broker;
}

model::Filter sql_filter(std::string_view expression) {
  try {
    return model::Filter::sql(expression);
  } catch (const model::Refusal&) {
    throw Failure(v2::INTERNAL_SERVER_ERROR, "parse the consumer's subscription failed");
  }
}

void start_receive(const Call& call, const v2::ReceiveMessageRequest& request) {
  const Session* session = call.node.settled_session(call.client_id);
  if (session == nullptr) {
    throw Failure(v2::INTERNAL_SERVER_ERROR, "cannot find client settings for this client");
  }
  model::PopRequest pop{.group = request.group().name(),
                        .topic = request.message_queue().topic().name(),
                        .max_count = std::min<int64_t>(request.batch_size(), model::max_pop_count),
                        .invisible_ms = renewed_invisible_ms,
                        .poll_ms = poll_time_ms(call, request, *session->settings)};
  validate_topic(request.message_queue().topic());
  validate_group(request.group());
  require_permission(call, "Sub", pop.topic, pop.group);
  if (!request.auto_renew()) {
    pop.invisible_ms = milliseconds_of(request.invisible_duration());
    validate_invisible_time(pop.invisible_ms, call.state.settings.quick ? 1 : shortest_invisible_ms);
  }
  model::Filter tags = validate_filter(request.filter_expression());
  if (session->is_lite() && session->renewals.size() > max_unacked_lite_messages) {
    throw Failure(v2::FORBIDDEN, fmt::format("The client [{}] has too many unacked messages. Unacked count: {}",
                                             call.client_id, session->renewals.size()));
  }
  model::Broker& broker = broker_to_read(call, request.message_queue());

  const model::GroupConfig* group = look_up_group(call.state, session->settings->subscription().group().name());
  const int64_t max_retries = group != nullptr ? group->max_retries : model::GroupConfig{}.max_retries;
  pop.ordered = session->is_lite() || (group != nullptr && group->fifo);
  if (request.has_attempt_id()) {
    pop.attempt_id = request.attempt_id();
  }
  if (session->is_lite()) {
    pop.lite_client = call.client_id;
  } else {
    const v2::FilterExpression& filter = request.filter_expression();
    pop.filter = filter.type() == v2::SQL ? sql_filter(filter.expression()) : tags;
  }
  Receiver receiver{call.node, broker,          call.grpc,       std::string(call.client_id), pop.group,
                    pop.topic, std::move(tags), max_retries + 1, session->is_lite(),          request.auto_renew()};
  if (const auto waiter = broker.pop_polls.poll(std::move(pop), std::move(receiver))) {
    call.node.polls[call.grpc.get()] = {&broker, *waiter};
  }
}

}  // namespace

void receive_message(const Call& call, const v2::ReceiveMessageRequest& request) {
  try {
    start_receive(call, request);
  } catch (const std::runtime_error&) {
    const v2::Status status = current_status();
    write_receive_status(*call.grpc, status.code(), status.message());
    end_receive(*call.grpc, call.state.now());
  }
}

}  // namespace rmqconform::proxy
