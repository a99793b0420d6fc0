#include "fakes/faults/rewrite.hpp"

#include "fakes/faults/edits.hpp"
#include "fakes/journal/fields.hpp"

namespace rmqconform::faults {
namespace {

void edit_messages(const Exchange& request, std::vector<Bytes>& replies, const MessageEdit& edit) {
  Exchange answered = request;
  answered.replies = replies;
  const Json fields = describe(answered);
  std::vector<bool> chosen;
  for (const Json& message : items(fields, "messages")) {
    chosen.push_back(edit.where.matches(message));
  }
  if (chosen.empty()) {
    return;
  }
  if (request.protocol == wire::Protocol::grpc) {
    edit_grpc_messages(request, replies, edit.changes, chosen);
  } else {
    edit_remoting_messages(replies.front(), edit.changes, chosen);
  }
}

}  // namespace

Reply rewrite(const Exchange& request, Reply reply, const Actions& actions, Side side, ServerVersion server) {
  if (actions.grpc_status) {
    return {.grpc_status = actions.grpc_status, .grpc_message = actions.remark.value_or("")};
  }
  if (actions.status || !actions.entries.empty() || (actions.remark && !reply.messages.empty())) {
    if (request.protocol == wire::Protocol::grpc) {
      set_grpc_status(request, reply.messages, actions, side == Side::fault && !actions.store);
    } else {
      set_remoting_status(request, reply.messages, actions, server);
    }
    reply = {.messages = std::move(reply.messages)};
  }
  if (actions.edit_messages) {
    edit_messages(request, reply.messages, *actions.edit_messages);
  }
  edit_replies(request, reply.messages, actions.edit_reply);
  return reply;
}

}  // namespace rmqconform::faults
