// AckMessage, ChangeInvisibleDuration and ForwardMessageToDeadLetterQueue. Each answers 50001 for a lite message that
// comes without its lite_topic. The real server does so only when the offset lies outside the parent's first queue;
// otherwise it answers OK and settles nothing, which would hide the client's bug.
#include <algorithm>

#include "fakes/model/sending.hpp"
#include "fakes/proxy/handlers.hpp"
#include "fakes/proxy/times.hpp"
#include "fakes/proxy/validation.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::proxy {
namespace {

// `request` names the topic and the group, and `entry` the message. `abnormal` is the call's text for any refusal.
template <class Request, class Entry>
PoppedMessage named_message(const Call& call, const Request& request, const Entry& entry, const char* abnormal) {
  const std::string& group_name = request.group().name();
  const std::string& topic = request.topic().name();
  require_permission(call, "Sub", topic, group_name);
  model::ReceiptHandle handle = model::ReceiptHandle::decode(entry.receipt_handle());
  model::Broker* broker = call.state.find_broker(handle.broker);
  if (broker == nullptr) {
    throw processor_failure(v2::INVALID_RECEIPT_HANDLE, handle.visible_ms() <= call.state.now()
                                                            ? "receipt handle is expired"
                                                            : "cannot find broker " + handle.broker);
  }
  const bool names_lite_topic = !is_blank(entry.lite_topic());
  if (const model::GroupConfig* group = broker->find_group(group_name);
      !names_lite_topic && handle.is_ordered() && group != nullptr && group->lite_parent() == topic) {
    throw Failure(v2::INTERNAL_SERVER_ERROR, abnormal);
  }
  if (Session* session = call.node.sessions.find(call.client_id)) {
    if (auto renewed = session->renewals.take(entry.receipt_handle(), entry.message_id())) {
      handle = std::move(*renewed);
    }
  }
  std::string stored_topic = handle.stored_topic(group_name, topic);
  return {broker, {group_name, std::move(stored_topic), names_lite_topic ? entry.lite_topic() : "", std::move(handle)}};
}

bool has_expired(const PoppedMessage& popped) {
  return popped.target.handle.visible_ms() <= popped.broker->model.now();
}

template <class Request, class Entry, class Action>
void with_unexpired_message(const Call& call, const Request& request, const Entry& entry, const char* abnormal,
                            Action act) {
  const PoppedMessage popped = named_message(call, request, entry, abnormal);
  if (has_expired(popped)) {
    throw processor_failure(v2::INVALID_RECEIPT_HANDLE, "receipt handle is expired");
  }
  try {
    act(popped.broker->pops, popped.target);
  } catch (const model::Refusal&) {
    throw Failure(v2::INTERNAL_SERVER_ERROR, abnormal);
  }
}

}  // namespace

void ack_message(const Call& call, const v2::AckMessageRequest& request, v2::AckMessageResponse& reply) {
  validate_topic(request.topic());
  validate_group(request.group());
  if (request.entries().empty()) {
    throw Failure(v2::INTERNAL_SERVER_ERROR, "ack message result is empty");
  }
  for (const v2::AckMessageEntry& entry : request.entries()) {
    v2::AckMessageResultEntry& result = *reply.add_entries();
    result.set_message_id(entry.message_id());
    result.set_receipt_handle(entry.receipt_handle());
    try {
      with_unexpired_message(call, request, entry, "ack failed: status is abnormal",
                             [](model::Pops& pops, const model::AckRequest& target) { pops.ack(target); });
      set_status(*result.mutable_status(), v2::OK);
    } catch (const std::runtime_error&) {
      *result.mutable_status() = current_status();
    }
  }
  const v2::Code first = reply.entries(0).status().code();
  const bool all_agree =
      std::ranges::all_of(reply.entries(), [&](const auto& result) { return result.status().code() == first; });
  set_status(*reply.mutable_status(), all_agree ? first : v2::MULTIPLE_RESULTS);
}

void change_invisible_duration(const Call& call, const v2::ChangeInvisibleDurationRequest& request,
                               v2::ChangeInvisibleDurationResponse& reply) {
  validate_topic(request.topic());
  validate_group(request.group());
  const int64_t invisible_ms = milliseconds_of(request.invisible_duration());
  validate_invisible_time(invisible_ms);
  with_unexpired_message(
      call, request, request, "changeInvisibleDuration failed: status is abnormal",
      [&](model::Pops& pops, const model::AckRequest& target) {
        reply.set_receipt_handle(pops.change_invisible(target, invisible_ms, request.suspend()).encode());
      });
}

void move_to_dead_letters(const PoppedMessage& popped) {
  const int64_t log_offset = popped.target.handle.log_offset;
  model::send_back(*popped.broker, {.group = popped.target.group,
                                    .log_offset = log_offset,
                                    .offset_id = wire::encode_offset_id(popped.broker->store_host(), log_offset),
                                    .delay_level = -1});
  if (!has_expired(popped)) {
    popped.broker->pops.ack(popped.target);
  }
}

void forward_to_dead_letter_queue(const Call& call, const v2::ForwardMessageToDeadLetterQueueRequest& request,
                                  v2::ForwardMessageToDeadLetterQueueResponse& reply) {
  validate_topic(request.topic());
  validate_group(request.group());
  const PoppedMessage popped = named_message(call, request, request, "forward failed: status is abnormal");
  if (popped.target.handle.log_offset < 0) {
    throw processor_failure(v2::INVALID_RECEIPT_HANDLE, "commit log offset is empty");
  }
  move_to_dead_letters(popped);
  // Where the broker's reply has no remark, the real proxy puts its code.
  reply.mutable_status()->set_message("0");
}

}  // namespace rmqconform::proxy
