// POP_MESSAGE (200050), ACK_MESSAGE (200051), CHANGE_MESSAGE_INVISIBLETIME (200053) and BATCH_ACK_MESSAGE (200151).
// Differences: a poll's time counts from its arrival and not from its bornTime, since our clock can be moved; there is
// no limit on held polls; and a message comes back the moment that its time ends, not a second or two later.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "fakes/broker/handlers.hpp"
#include "fakes/wire/message_requests.hpp"

namespace rmqconform::broker {
namespace {

constexpr int32_t polling_timeout = 210;

// The real broker sends these also with a refusal.
wire::Frame with_lease(wire::Frame reply, int64_t pop_ms, int64_t invisible_ms, int64_t revive_queue) {
  reply.set("popTime", pop_ms).set("invisibleTime", invisible_ms).set("reviveQid", revive_queue);
  return reply;
}

model::PopRequest pop_request_of(const Request& request) {
  model::PopRequest pop{.group = std::string(request.text("consumerGroup")),
                        .topic = std::string(request.text("topic")),
                        .queue_id = request.small_number("queueId"),
                        .max_count = request.number("maxMsgNums"),
                        .invisible_ms = request.number("invisibleTime"),
                        .poll_ms = request.number("pollTime"),
                        .ordered = request.flag("order"),
                        .from_min = request.frame.number("initMode") == 0,
                        .consumer = request.peer->address()};
  if (const std::string* attempt_id = request.frame.find("attemptId")) {
    pop.attempt_id = *attempt_id;
  }
  request.broker.pops.admit(pop);
  if (const std::string_view expression = request.frame.get("exp"); !expression.empty()) {
    try {
      pop.filter = compile_filter(request.frame.get("expType"), expression);
    } catch (const model::Refusal&) {
      throw model::Refusal(model::Code::subscription_parse_failed, "parse the consumer's subscription failed");
    }
  }
  return pop;
}

// What a client builds its handles from: for each queue, "retry queue value", joined by ";".
struct QueueTables {
  std::vector<std::string> starts;
  std::vector<std::string> offsets;
  std::vector<std::string> deliveries;

  void add(std::span<const model::Popped> of_one_queue) {
    const model::ReceiptHandle& first = of_one_queue.front().handle;
    std::vector<int64_t> popped_offsets;
    int32_t fewest = INT32_MAX;
    for (const model::Popped& popped : of_one_queue) {
      popped_offsets.push_back(popped.handle.offset);
      fewest = std::min(fewest, popped.earlier_deliveries);
      if (popped.earlier_deliveries > 0) {
        deliveries.push_back(fmt::format("{:d} qo{}%{} {}", first.retry, first.queue_id, popped.handle.offset,
                                         popped.earlier_deliveries));
      }
    }
    const std::string queue = fmt::format("{:d} {}", first.retry, first.queue_id);
    starts.push_back(fmt::format("{} {}", queue, first.start_offset));
    offsets.push_back(fmt::format("{} {}", queue, fmt::join(popped_offsets, ",")));
    deliveries.push_back(fmt::format("{} {}", queue, fewest));
  }
};

QueueTables tables_of(std::span<const model::Popped> rest) {
  QueueTables tables;
  while (!rest.empty()) {
    const model::ReceiptHandle& first = rest.front().handle;
    const auto other_queue = std::ranges::find_if(rest, [&](const model::Popped& popped) {
      return popped.handle.queue_id != first.queue_id || popped.handle.retry != first.retry;
    });
    tables.add({rest.begin(), other_queue});
    rest = {other_queue, rest.end()};
  }
  return tables;
}

// A retried message goes out under its first topic, so it must bring its own handle.
model::MessagePtr as_delivered(const model::Popped& popped, const std::string& topic) {
  if (popped.message->topic == topic) {
    return popped.message;
  }
  auto retried = std::make_shared<Message>(*popped.message);
  retried->topic = topic;
  retried->properties.set("POP_CK", popped.handle.encode());
  return retried;
}

wire::Frame pop_reply(const Request& request, const model::PopRequest& pop, const model::PopResult& result) {
  std::vector<model::MessagePtr> messages;
  for (const model::Popped& popped : result.messages) {
    messages.push_back(as_delivered(popped, pop.topic));
  }
  wire::Frame reply = with_lease(request.success(messages), result.pop_ms, pop.invisible_ms, result.revive_queue);
  reply.code = messages.empty() ? polling_timeout : 0;
  reply.remark = messages.empty() ? "NO_MESSAGE_IN_QUEUE" : "FOUND";
  const QueueTables tables = tables_of(result.messages);
  reply.set("restNum", result.remaining);
  reply.set("startOffsetInfo", join(tables.starts, ";")).set("msgOffsetInfo", join(tables.offsets, ";"));
  if (pop.ordered) {
    reply.set("orderCountInfo", join(tables.deliveries, ";"));
  }
  return reply;
}

model::AckRequest ack_request_of(const Request& request) {
  model::AckRequest target{.group = std::string(request.text("consumerGroup")),
                           .topic = std::string(request.text("topic")),
                           .lite_topic = std::string(request.frame.get("liteTopic")),
                           .consumer = request.peer->address()};
  // The header, and not the handle, says which message is meant, so a handle may end after the broker's name.
  target.handle = model::ReceiptHandle::decode(fmt::format("{} 0 0", request.text("extraInfo")));
  target.handle.queue_id = request.small_number("queueId");
  target.handle.offset = request.number("offset");
  return target;
}

// A remoting consumer changes the invisible time to have a message retried, so the group's own delays apply.
int64_t retry_delay_ms(const Request& request, const model::AckRequest& target) {
  const int64_t asked_ms = request.number("invisibleTime");
  const model::GroupConfig* group = request.broker.find_group(target.group);
  const model::MessagePtr message =
      request.broker.store.queue(target.topic, target.handle.queue_id).at(target.handle.offset);
  if (group == nullptr || !message || !(group->imposes_retry_delays || request.broker.model.settings.quick_retries)) {
    return asked_ms;
  }
  return request.broker.delays.retry_delay_ms(target.group, int64_t{message->reconsume_times} + 1).value_or(asked_ms);
}

void ack_each(model::Pops& pops, const wire::AckSet& acks) {
  model::AckRequest target{.group = acks.group};
  target.handle = {.start_offset = acks.start_offset,
                   .pop_ms = acks.pop_ms,
                   .invisible_ms = acks.invisible_ms,
                   .revive_queue = acks.revive_queue,
                   .retry = acks.retry_marker != "0",
                   .queue_id = acks.queue_id};
  target.topic = target.handle.stored_topic(acks.group, acks.topic);
  try {
    acks.for_each_offset([&](int64_t offset) {
      target.handle.offset = offset;
      pops.ack(target);
    });
  } catch (const model::Refusal& refused) {
    // The real broker passes over offsets that it does not have.
    if (target.handle.is_ordered() && refused.code() == model::Code::message_illegal) {
      throw;
    }
  }
}

Answer pop_messages(Request& request) {
  model::PopRequest pop;
  try {
    pop = pop_request_of(request);
  } catch (const model::Refusal& refused) {
    return with_lease(request.refusal(refused), 0, 0, 0).set("restNum", int64_t{0});
  }
  const auto attempt = [pop](Request& held, bool last_chance) {
    const model::PopResult result = held.broker.pops.take(pop);
    return !result.messages.empty() || last_chance ? Answer(pop_reply(held, pop, result)) : std::nullopt;
  };
  Answer answer = attempt(request, pop.poll_ms <= 0);
  if (!answer) {
    hold(request, pop.watched_topics(), model::any_queue, pop.poll_ms, attempt);
  }
  return answer;
}

Answer ack_popped(Request& request) {
  request.broker.pops.ack(ack_request_of(request));
  return request.success();
}

Answer ack_popped_batch(Request& request) {
  const Json body = request.frame.body.empty() ? Json() : request.body();
  if (items(body, "acks").empty()) {
    throw model::Refusal(model::Code::no_message, "");
  }
  for (const Json& entry : items(body, "acks")) {
    // The real broker cannot read a list of bytes there, and then acks nothing.
    if (member(entry, "b").is_array()) {
      throw model::Refusal(model::Code::system_error, "the bit set of a batch ack is not base64 text");
    }
  }
  for (const Json& entry : items(body, "acks")) {
    ack_each(request.broker.pops, wire::AckSet(entry));
  }
  return request.success();
}

Answer change_invisible_time(Request& request) {
  try {
    const model::AckRequest target = ack_request_of(request);
    const model::ReceiptHandle renewed =
        request.broker.pops.change_invisible(target, retry_delay_ms(request, target), request.flag("suspend"));
    return with_lease(wire::reply_to(request.frame, 0, unset_remark), renewed.pop_ms, renewed.invisible_ms,
                      renewed.revive_queue);
  } catch (const model::Refusal& refused) {
    const bool is_explained = refused.code() != model::Code::no_message;
    return with_lease(request.refusal({refused.code(), is_explained ? refused.what() : unset_remark}), 0, 0, 0);
  }
}

}  // namespace

Handlers pop_handlers() {
  return {
      {wire::code_of("POP_MESSAGE"), pop_messages},
      {wire::code_of("ACK_MESSAGE"), ack_popped},
      {wire::code_of("CHANGE_MESSAGE_INVISIBLETIME"), change_invisible_time},
      {wire::code_of("BATCH_ACK_MESSAGE"), ack_popped_batch},
  };
}

}  // namespace rmqconform::broker
