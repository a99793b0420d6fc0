#include <algorithm>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "fakes/faults/edits.hpp"
#include "fakes/faults/rewrite.hpp"
#include "fakes/wire/status.hpp"

namespace rmqconform::faults {
namespace {

constexpr int32_t multiple_results_code = 30000;

Json request_json(const Exchange& request) {
  return wire::grpc_to_json(request.method, wire::Direction::request, request.request.view());
}

Json reply_json(const Exchange& request, const Bytes& reply) {
  return wire::grpc_to_json(request.method, wire::Direction::reply, reply.view());
}

Bytes reply_bytes(const Exchange& request, const Json& reply) {
  return Bytes(wire::grpc_from_json(request.method, wire::Direction::reply, reply));
}

std::string_view entries_key(const Exchange& request) {
  return request.op == "send" ? "messages" : "entries";
}

// Codes read from a reply are names, and a rule's are numbers.
int64_t code_of(const Json& status) {
  const Json& code = member(status, "code");
  const wire::Status* named = wire::find_status(as_text(code));
  return named != nullptr ? named->grpc_code : as_integer(code);
}

Json status_json(int32_t code, const Actions& actions) {
  return JsonObject{{"code", code},
                    {"message", actions.remark.value_or(wire::status_name(wire::Protocol::grpc, code))}};
}

bool is_refused(const std::vector<StatusCodes>& entries, size_t index) {
  return index < entries.size() && entries[index].grpc != ok_status.grpc;
}

// The back end's entry for the `place`th thing that it was given. One entry answers a whole batch of sends.
Json entry_at(const Json& reply, size_t place) {
  const JsonArray& entries = items(reply, "entries");
  if (place < entries.size() && entries.size() > 1) {
    return entries[place];
  }
  Json entry = entries.empty() ? JsonObject{{"status", member(reply, "status")}} : entries.front();
  if (place > 0 && has(entry, "message_id") && !has(entry, "receipt_handle")) {
    set_path(entry, "offset", integer(entry, "offset") + static_cast<int64_t>(place));
  }
  return entry;
}

// A refused send's entry has nothing but its status, even when the message was stored.
void complete_entry(Json& entry, const Json& asked, bool send) {
  if (!send) {
    set_path(entry, "message_id", member(asked, "message_id"));
    set_path(entry, "receipt_handle", member(asked, "receipt_handle"));
  } else if (code_of(member(entry, "status")) != ok_status.grpc) {
    entry = JsonObject{{"status", member(entry, "status")}};
  } else {
    const Json& id = member(member(asked, "system_properties"), "message_id");
    set_path(entry, "message_id", id);
    set_path(entry, "transaction_id", has(entry, "transaction_id") ? Json(member(entry, "transaction_id")) : id);
  }
}

Json with_entries(const Exchange& request, const Json& reply, const Actions& actions, bool entries_removed) {
  const Json asked = request_json(request);
  JsonArray entries;
  size_t place = 0;
  for (const Json& item : items(asked, entries_key(request))) {
    const size_t index = entries.size();
    const bool removed = entries_removed && is_refused(actions.entries, index);
    Json entry = removed ? Json() : entry_at(reply, place++);
    if (actions.entries.empty()) {
      set_path(entry, "status", status_json(actions.status->grpc, actions));
    } else if (removed || (!entries_removed && index < actions.entries.size())) {
      set_path(entry, "status", status_json(actions.entries[index].grpc, actions));
    }
    complete_entry(entry, item, request.op == "send");
    entries.push_back(std::move(entry));
  }
  Json status = member(entries.empty() ? reply : entries.front(), "status");
  const auto differs = [&](const Json& entry) { return code_of(member(entry, "status")) != code_of(status); };
  if (actions.status || std::ranges::any_of(entries, differs)) {
    status = status_json(actions.status ? actions.status->grpc : multiple_results_code, actions);
  }
  return JsonObject{{"status", std::move(status)}, {"entries", std::move(entries)}};
}

// What a success must hold for the client to go on.
void complete_success(Json& reply, const Exchange& request) {
  const std::string_view echoed = request.op == "change_invisible" ? "receipt_handle" : "settings";
  if (!has(reply, echoed) && (request.op == "change_invisible" || request.op == "settings")) {
    set_path(reply, echoed, member(request_json(request), echoed));
  }
}

void change_message(Json& message, const Json& changes) {
  const JsonObject& given = changes.get_object();
  const auto set_system = [&](std::string_view key, const Json& value) {
    set_path(message, "system_properties." + std::string(key), value);
  };
  const auto set_digest = [&](std::string_view checksum) {
    set_system("body_digest", JsonObject{{"type", "MD5"}, {"checksum", checksum}});
  };
  if (given.contains("body")) {
    set_path(message, "body", Json(to_base64(text(changes, "body"))));
    set_system("body_encoding", "IDENTITY");
    set_digest(to_hex(md5(text(changes, "body"))));
  }
  for (const std::string_view key : {"tag", "message_id"}) {
    if (given.contains(key)) {
      set_system(key, given.at(key));
    }
  }
  JsonObject properties = members(message, "user_properties");
  for (const auto& property : members(changes, "properties")) {
    properties[property.key()] = property.value();
    if (property.value().is_null()) {
      properties.erase(property.key());
    }
  }
  set_path(message, "user_properties", properties);
  if (has(changes, "digest")) {
    set_digest(text(changes, "digest"));
  } else if (given.contains("digest")) {
    set_system("body_digest", nullptr);
  }
}

}  // namespace

bool remove_refused_entries(Exchange& request, const std::vector<StatusCodes>& entries) {
  Json asked = request_json(request);
  JsonArray kept;
  size_t index = 0;
  for (const Json& item : items(asked, entries_key(request))) {
    if (!is_refused(entries, index++)) {
      kept.push_back(item);
    }
  }
  set_path(asked, entries_key(request), kept);
  request.request = Bytes(wire::grpc_from_json(request.method, wire::Direction::request, asked));
  return !kept.empty() || index == 0;
}

void set_grpc_status(const Exchange& request, std::vector<Bytes>& replies, const Actions& actions,
                     bool entries_removed) {
  if (request.op == "unknown") {
    return;
  }
  // In a stream too, the status comes first, in a frame of its own that an earlier edit may have taken out.
  if (request.op == "receive" && !replies.empty() && !has(reply_json(request, replies.front()), "status")) {
    replies.insert(replies.begin(), Bytes());
  }
  Json first = replies.empty() ? JsonObject() : reply_json(request, replies.front());
  if (!actions.status && actions.entries.empty()) {
    set_path(first, "status.message", Json(*actions.remark));
  } else if (request.op == "send" || request.op == "ack") {
    first = with_entries(request, first, actions, entries_removed);
  } else if (actions.status->grpc == ok_status.grpc) {
    set_path(first, "status", status_json(ok_status.grpc, actions));
    complete_success(first, request);
  } else {
    first = JsonObject{{"status", status_json(actions.status->grpc, actions)}};
    replies.clear();
  }
  replies.resize(std::max<size_t>(replies.size(), 1));
  replies.front() = reply_bytes(request, first);
}

void edit_grpc_messages(const Exchange& request, std::vector<Bytes>& replies, const Json& changes,
                        const std::vector<bool>& chosen) {
  size_t index = 0;
  for (const Bytes& reply : std::exchange(replies, {})) {
    Json content = reply_json(request, reply);
    if (!has(content, "message") || !chosen.at(index++)) {
      replies.push_back(reply);
    } else if (!flag(changes, "remove")) {
      change_message(content.at("message"), changes);
      replies.push_back(reply_bytes(request, content));
    }
  }
}

}  // namespace rmqconform::faults
