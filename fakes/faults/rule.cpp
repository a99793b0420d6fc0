#include "fakes/faults/rule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

#include "base/errors.hpp"
#include "base/schema.hpp"
#include "base/text.hpp"
#include "fakes/faults/action_table.hpp"
#include "fakes/faults/edits.hpp"
#include "fakes/faults/rule_commands.hpp"
#include "fakes/wire/status.hpp"

namespace rmqconform::faults {
namespace {

constexpr uint32_t http2_no_error = 0;
constexpr uint32_t http2_cancel = 8;

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

StatusCodes read_status(const Json& status) {
  if (status.is_string()) {
    const wire::Status& named = wire::status_named(as_text(status));
    return {named.remoting_code, named.grpc_code};
  }
  const auto code = static_cast<int32_t>(as_integer(status));
  return {code, code};
}

// A code given as a number, or by a name whose index in `names` it is.
uint32_t read_code(const Json& code, std::string_view kind, const std::vector<std::string>& names) {
  if (!code.is_string()) {
    return static_cast<uint32_t>(as_integer(code));
  }
  const auto found = std::ranges::find(names, upper(as_text(code)));
  if (found == names.end()) {
    throw ValueError("", unknown_name(kind, as_text(code), names));
  }
  return static_cast<uint32_t>(found - names.begin());
}

int read_grpc_status(const Json& status) {
  constexpr int status_count = 17;
  std::vector<std::string> names;
  names.reserve(status_count);
  for (int code = 0; code < status_count; ++code) {
    names.emplace_back(wire::grpc_status_name(code));
  }
  return static_cast<int>(read_code(status, "gRPC status", names));
}

std::optional<uint32_t> read_http2_error(const Json& error, uint32_t usual) {
  if (error.is_bool()) {
    return error.get_bool() ? std::optional(usual) : std::nullopt;
  }
  return read_code(error, "HTTP/2 error",
                   {"NO_ERROR", "PROTOCOL_ERROR", "INTERNAL_ERROR", "FLOW_CONTROL_ERROR", "SETTINGS_TIMEOUT",
                    "STREAM_CLOSED", "FRAME_SIZE_ERROR", "REFUSED_STREAM", "CANCEL", "COMPRESSION_ERROR",
                    "CONNECT_ERROR", "ENHANCE_YOUR_CALM", "INADEQUATE_SECURITY", "HTTP_1_1_REQUIRED"});
}

// Calls `read` with the value at `key`, if there is one, so that its errors point there.
template <class Read>
void read_key(const Json& object, std::string_view key, Read read) {
  if (has(object, key)) {
    within("/" + std::string(key), [&] { read(member(object, key)); });
  }
}

template <class Read>
void read_each(const Json& one_or_many, Read read) {
  if (!one_or_many.is_array()) {
    read(one_or_many);
    return;
  }
  for (size_t i = 0; i < one_or_many.get_array().size(); ++i) {
    within("/" + std::to_string(i), [&] { read(one_or_many.get_array()[i]); });
  }
}

MessageEdit read_message_edit(const Json& changes) {
  MessageEdit edit{.changes = changes};
  read_key(changes, "where",
           [&](const Json& where) { edit.where = Pattern(where, {{&message_fields()}, {"receive"}}); });
  return edit;
}

Actions read_actions(const Json& source, const std::vector<std::string_view>& operations) {
  Actions actions{.store = flag(source, "store"),
                  .hold = flag(source, "hold"),
                  .drop = flag(source, "drop"),
                  .close = flag(source, "close"),
                  .reset = flag(source, "reset"),
                  .black_hole = flag(source, "black_hole"),
                  .corrupt = flag(source, "corrupt")};
  actions.edit_request = member(source, "edit_request");
  actions.edit_reply = member(source, "edit_reply");
  actions.push = member(source, "push");
  actions.commands = member(source, "commands");
  actions.repeat = integer(source, "repeat");
  const auto needs_one_of = [&](std::initializer_list<std::string_view> wanted, const char* cause) {
    if (std::ranges::none_of(operations, [&](std::string_view name) { return is_among(name, wanted); })) {
      throw ValueError("", cause);
    }
  };
  read_key(source, "status", [&](const Json& value) { actions.status = read_status(value); });
  read_key(source, "remark", [&](const Json& value) { actions.remark = as_text(value); });
  read_key(source, "entries", [&](const Json& list) {
    needs_one_of({"send", "ack"}, R"(only replies to "send" and "ack" have entries)");
    read_each(list, [&](const Json& value) { actions.entries.push_back(read_status(value)); });
  });
  read_key(source, "delay_ms", [&](const Json& value) { actions.delay_ms = as_integer(value); });
  read_key(source, "split", [&](const Json& value) { actions.split = as_integer(value); });
  read_key(source, "cut", [&](const Json& value) { actions.cut = as_integer(value); });
  read_key(source, "grpc_status", [&](const Json& value) { actions.grpc_status = read_grpc_status(value); });
  read_key(source, "rst_stream",
           [&](const Json& value) { actions.rst_stream = read_http2_error(value, http2_cancel); });
  read_key(source, "goaway", [&](const Json& value) { actions.goaway = read_http2_error(value, http2_no_error); });
  read_key(source, "edit_request",
           [&](const Json& edits) { check_edits(edits, wire::Direction::request, operations); });
  read_key(source, "edit_reply", [&](const Json& edits) { check_edits(edits, wire::Direction::reply, operations); });
  read_key(source, "edit_messages", [&](const Json& changes) {
    needs_one_of({"receive"}, R"(only replies to "receive" deliver messages)");
    actions.edit_messages = read_message_edit(changes);
  });
  read_key(source, "push", [](const Json& push) { check_schema(push, "cluster.schema.json#/definitions/push"); });
  read_key(source, "commands", check_commands);
  return actions;
}

void check_side_of_actions(const JsonObject& actions, Side side) {
  const auto other_side = side == Side::mutant ? ActionKind::Sides::fault : ActionKind::Sides::mutant;
  std::vector<std::string> allowed;
  for (const ActionKind& action : action_kinds()) {
    allowed.insert(allowed.end(), action.sides == other_side ? 0 : 1, std::string(action.key));
  }
  std::ranges::sort(allowed);
  for (const auto& action : actions) {
    if (std::ranges::find(allowed, std::string_view(action.key())) == allowed.end()) {
      throw ValueError("/do/" + std::string(action.key()), side == Side::mutant
                                                               ? "a mutant can only do: " + join(allowed, ", ")
                                                               : "only a mutant can do this");
    }
  }
}

// The first key of the pattern that only a reply can fill in; empty if there is none.
std::string_view first_reply_field(const Json& pattern, bool delivers) {
  if (!pattern.is_object()) {
    return {};
  }
  for (const auto& field : pattern.get_object()) {
    const std::string_view path = field.key();
    const std::string_view name = path.substr(0, path.find('.'));
    if (is_among(name, {"status", "status_code", "remark", "grpc_status", "reply", "receipts", "next_offset", "granted",
                        "members", "new_receipt_handle"}) ||
        path == "entries.status" || (delivers && name == "messages")) {
      return path;
    }
    const auto needs_reply = [&](const Json& choice) { return !first_reply_field(choice, delivers).empty(); };
    if (name == "any" && std::ranges::any_of(field.value().get_array(), needs_reply)) {
      return path;
    }
  }
  return {};
}

MatchPoint match_point_of(const Rule& rule) {
  const Actions& actions = rule.actions;
  const bool acts_before_reply =
      !actions.edit_request.is_null() ||
      (rule.side == Side::mutant
           ? actions.drop
           : !actions.store && (!actions.reaches_back_end() || actions.waits() || actions.goaway ||
                                !actions.entries.empty() || !actions.push.is_null()));
  const bool delivers = rule.operations == std::vector<std::string_view>{"receive"};
  const std::string_view reply_field = first_reply_field(rule.where.source(), delivers);
  if (acts_before_reply && !reply_field.empty()) {
    const bool store_helps = rule.side == Side::fault && actions.edit_request.is_null();
    throw ValueError(fmt::format("/where/{}", reply_field),
                     fmt::format("\"{}\" comes from the reply, but this rule acts before there is one{}", reply_field,
                                 store_helps ? "; add \"store\": true" : ""));
  }
  const bool looks_at_reply = rule.side == Side::mutant || actions.edit_messages || !reply_field.empty();
  return looks_at_reply && !acts_before_reply ? MatchPoint::reply : MatchPoint::request;
}

}  // namespace

Rule::Rule(Json rule_source, Side rule_side) : source(std::move(rule_source)), side(rule_side) {
  check_schema(source, "rule.schema.json");
  id = text(source, "id");
  is_permanent = side == Side::mutant || flag(source, "permanent");
  const std::vector<std::string>& known = wire::operation_names();
  read_key(source, "on", [&](const Json& names) {
    read_each(names, [&](const Json& name) {
      on_everything = on_everything || name == "*";
      if (name != "*" && !std::ranges::binary_search(known, as_text(name))) {
        throw ValueError("", unknown_name("operation", as_text(name), known));
      }
    });
  });
  const JsonArray named = as_list(member(source, "on"));
  for (const std::string& name : known) {
    if (on_everything || std::ranges::any_of(named, [&](const Json& item) { return as_text(item) == name; })) {
      operations.emplace_back(name);
    }
  }
  read_key(source, "where", [&](const Json& pattern) {
    where =
        Pattern(pattern, exchange_scope({operations.begin(), on_everything ? operations.begin() : operations.end()}));
  });
  read_key(source, "do", [&](const Json& value) { actions = read_actions(value, operations); });
  check_side_of_actions(members(source, "do"), side);
  match_point = match_point_of(*this);
}

bool Rule::can_act_on(const Exchange& exchange) const {
  const auto lacks_protocol = [&](const Json& edits) {
    return !edits.is_null() && !has(edits, wire::name_of(exchange.protocol));
  };
  const bool needs_grpc = actions.grpc_status || actions.rst_stream || actions.goaway || !actions.entries.empty();
  if ((needs_grpc && exchange.protocol != wire::Protocol::grpc) || lacks_protocol(actions.edit_request) ||
      lacks_protocol(actions.edit_reply) || (actions.edit_messages && exchange.op != "receive") ||
      (!actions.entries.empty() && !is_among(exchange.op, {"send", "ack"}))) {
    return false;
  }
  if (!exchange.from_server) {
    return true;
  }
  // A rule meant for the client's requests must not spend its count on the server's.
  const bool names_it = !on_everything && exchange.op != "settings";
  const bool needs_own_reply = actions.rewrites_reply() || actions.store || actions.corrupt || actions.split ||
                               actions.cut || actions.grpc_status || !actions.push.is_null();
  return names_it && (side == Side::mutant || !needs_own_reply);
}

}  // namespace rmqconform::faults
