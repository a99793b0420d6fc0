#include "harness/control/routes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/document.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "harness/control/account_verdict.hpp"
#include "harness/control/journal_query.hpp"
#include "harness/control/journal_text.hpp"
#include "harness/control/message_pages.hpp"

namespace rmqconform {
EmbeddedFiles embedded_openapi();
}

namespace rmqconform::control {
namespace {

// A request that has found its route.
struct Call {
  Cluster& cluster;
  LiveAccount& account;
  const Request& request;
  Query query;
  std::string key;    // The name in the route's braces, if it has any,
  std::string value;  // and what the path has there.
  Json body;
};

struct Route {
  std::string_view method;
  std::string_view path;
  std::function<Response(Call&)> answer;
  bool takes_parameters = false;
};

Response json_response(const Json& value) {
  return {.body = compact(value) + "\n"};
}

// The command's arguments are the body, and what the path names.
std::function<Response(Call&)> command(std::string_view name) {
  return [name](Call& call) {
    if (!call.key.empty() && !call.body.get_object().emplace(call.key, call.value).second) {
      throw UserError("the path already gives \"" + call.key + "\", so the body must not");
    }
    return json_response(call.cluster.command(name, call.body));
  };
}

// The parameters, and what the path names, as a command's arguments.
Json arguments_in_query(const Call& call) {
  JsonObject arguments = call.body.get_object();
  for (const auto& [name, written] : call.query) {
    arguments[name] = written;
    if (const auto number = to_integer(written); number && name == "limit") {
      arguments[name] = *number;
    } else if (name == "whole_body" && (written == "true" || written == "false")) {
      arguments[name] = written == "true";
    }
  }
  if (!call.key.empty()) {
    arguments[call.key] = call.value;
  }
  return arguments;
}

Response topic_messages(Call& call) {
  return message_page(call.cluster, arguments_in_query(call));
}

Response followed_messages(Call& call) {
  return messages_with_history(call.cluster, call.account, arguments_in_query(call));
}

Response account_of_messages(Call& call) {
  const bool strict = take_flag(call.query, "strict");
  require_no_more(call.query);
  return json_response(account_with_verdict(call.account.since_reset(), call.cluster.settings_warnings(), strict));
}

Response one_group(Call& call) {
  return json_response(call.cluster.command("groups", arguments_in_query(call)).at(0));
}

// Why the group has not caught up.
std::string backlog_of(const Json& group) {
  if (items(group, "topics").empty()) {
    return "it has subscribed to no topic";
  }
  return fmt::format("it has {} members, a lag of {}, {} unacked and {} waiting for a retry",
                     items(group, "members").size(), integer(group, "lag"), integer(group, "unacked"),
                     integer(group, "retrying"));
}

Response await_group(Call& call) {
  constexpr int64_t usual_wait_ms = 30'000;
  constexpr std::chrono::milliseconds shortest_pause{5};
  const int64_t wait_ms = take_number(call.query, "wait_ms", longest_wait_ms).value_or(usual_wait_ms);
  const auto now = std::chrono::steady_clock::now;
  const auto deadline = now() + std::chrono::milliseconds(wait_ms);
  for (std::string cause;;) {
    const auto began = now();
    try {
      const Json group = call.cluster.command("groups", arguments_in_query(call)).at(0);
      if (flag(group, "caught_up")) {
        return json_response(group);
      }
      cause = backlog_of(group);
    } catch (const ValueError& error) {
      // A group exists only once its first consumer has started.
      if (error.pointer() != "/group") {
        throw;
      }
      cause = error.what();
    }
    if (now() >= deadline || call.request.is_abandoned()) {
      return error_response(504,
                            fmt::format("the group {} did not catch up within {} ms: {}", call.value, wait_ms, cause));
    }
    // A group with many queues takes long to list, and must not keep the cluster busy.
    std::this_thread::sleep_until(std::min(deadline, now() + shortest_pause + 4 * (now() - began)));
  }
}

Response health(Call& call) {
  JsonObject fields = addresses_of(call.cluster);
  fields["status"] = "ok";
  return json_response(fields);
}

Response one_fault(Call& call) {
  const Json rules = call.cluster.command("faults");
  const auto* found =
      std::ranges::find_if(rules.get_array(), [&](const Json& rule) { return text(rule, "id") == call.value; });
  return found != rules.get_array().end() ? json_response(*found)
                                          : error_response(404, "there is no rule \"" + call.value + "\"");
}

Response advance_clock(Call& call) {
  constexpr std::string_view key = "advance_ms";
  for (const auto& given : call.body.get_object()) {
    if (given.key() != key) {
      throw ValueError("/" + std::string(given.key()), unknown_name("key", given.key(), {std::string(key)}));
    }
  }
  try {
    return json_response(call.cluster.command("advance", JsonObject{{"ms", member(call.body, key)}}));
  } catch (const ValueError&) {
    throw ValueError("/advance_ms", "\"advance_ms\" must be a whole number of milliseconds, from 0 to 100 years");
  }
}

Response any_command(Call& call) {
  const auto& names = command_names();
  if (std::ranges::find(names, call.value) == names.end()) {
    return error_response(404, unknown_name("command", call.value, names));
  }
  return call.value == "messages" ? message_page(call.cluster, call.body)
                                  : json_response(call.cluster.command(call.value, call.body));
}

Response schema(Call& call) {
  const EmbeddedFile* file = find_embedded(embedded_schemas(), "schemas/" + call.value);
  return file != nullptr ? Response{.body = std::string(file->content)}
                         : error_response(404, "there is no schema \"" + call.value + "\"");
}

std::function<Response(Call&)> journal(Entries entries) {
  return [entries](Call& call) { return query_journal(call.cluster.journal(), entries, call.query, call.request); };
}

Response journal_as_text(Call& call) {
  constexpr int64_t usual_lines = 50;
  constexpr int64_t most_lines = 10'000;
  const int64_t lines = take_number(call.query, "last", most_lines).value_or(usual_lines);
  require_no_more(call.query);
  return {.body = journal_text(call.cluster.journal(), static_cast<size_t>(lines)),
          .content_type = "text/plain; charset=utf-8"};
}

const std::vector<Route>& routes() {
  static const std::vector<Route> all = {
      {"GET", "/health", health},
      {"GET", "/faults", command("faults")},
      {"POST", "/faults", command("fault")},
      {"DELETE", "/faults", command("clear_faults")},
      {"GET", "/faults/{id}", one_fault},
      {"DELETE", "/faults/{id}", command("clear_faults")},
      {"POST", "/faults/{id}/lift", command("lift")},
      {"POST", "/faults/{id}/release", command("release")},
      {"GET", "/journal", journal(Entries::exchanges), true},
      {"GET", "/journal/text", journal_as_text, true},
      {"GET", "/events", journal(Entries::events), true},
      {"GET", "/clock", [](Call& call) { return json_response(JsonObject{{"now_ms", call.cluster.now_us() / 1000}}); }},
      {"POST", "/clock", advance_clock},
      {"POST", "/reset", command("reset")},
      {"GET", "/account", account_of_messages, true},
      {"GET", "/messages", followed_messages, true},
      {"GET", "/clients", command("clients")},
      {"GET", "/topics", command("topics")},
      {"POST", "/topics", command("topic")},
      {"DELETE", "/topics/{name}", command("delete_topic")},
      {"GET", "/topics/{topic}/messages", topic_messages, true},
      {"POST", "/topics/{topic}/messages", command("inject")},
      {"GET", "/groups", command("groups")},
      {"POST", "/groups", command("group")},
      {"GET", "/groups/{group}", one_group},
      {"GET", "/groups/{group}/caught-up", await_group, true},
      {"POST", "/groups/{group}/redeliver", command("redeliver")},
      {"GET", "/groups/{group}/offsets", command("offsets")},
      {"POST", "/groups/{group}/offsets", command("set_offset")},
      {"GET", "/nodes", command("nodes")},
      {"POST", "/nodes/{node}/stop", command("stop")},
      {"POST", "/nodes/{node}/start", command("start")},
      {"POST", "/nodes/{node}/restart", command("restart")},
      {"POST", "/nodes/{node}/forget", command("forget")},
      {"POST", "/nodes/{node}/black_hole", command("black_hole")},
      {"POST", "/commands/{command}", any_command},
      {"GET", "/ca.pem",
       [](Call& /*call*/) { return Response{.body = certificate_authority_pem(), .content_type = "text/plain"}; }},
      {"GET", "/openapi.json",
       [](Call& /*call*/) { return Response{.body = std::string(embedded_openapi().front().content)}; }},
      {"GET", "/schemas/{file}", schema},
  };
  return all;
}

bool fits(const Route& route, const std::vector<std::string>& path, Call& call) {
  call.key.clear();
  return std::ranges::equal(split(route.path, '/'), path, [&](std::string_view wanted, const std::string& given) {
    if (wanted.starts_with('{')) {
      call.key = wanted.substr(1, wanted.size() - 2);
      call.value = given;
    }
    return wanted.starts_with('{') || wanted == given;
  });
}

Response follow(const Route& route, Call& call) {
  if (!call.query.empty() && !route.takes_parameters) {
    throw UserError("this takes no parameters, but got \"" + call.query.begin()->first + "\"");
  }
  call.body = call.request.body.empty() ? Json(JsonObject()) : Document("body", call.request.body).root();
  if (!call.body.is_object()) {
    throw UserError("the body must be a JSON object");
  }
  try {
    return route.answer(call);
  } catch (const ValueError& error) {
    const bool path_names_nothing = !call.key.empty() && error.pointer() == "/" + call.key;
    return path_names_nothing ? error_response(404, error.what()) : error_response(400, error.what(), error.pointer());
  }
}

Response find_and_follow(Cluster& cluster, LiveAccount& account, const Request& request) {
  const Target target(request.target);
  Call call{.cluster = cluster, .account = account, .request = request, .query = target.query};
  std::vector<std::string> allowed;
  for (const Route& route : routes()) {
    if (!fits(route, target.path, call)) {
      continue;
    }
    if (route.method == (request.method == "HEAD" ? "GET" : request.method)) {
      return follow(route, call);
    }
    allowed.emplace_back(route.method);
  }
  if (allowed.empty()) {
    return error_response(404, unknown_name("route", request.method + " /" + join(target.path, "/"), route_names()));
  }
  Response response = error_response(405, "this path takes " + join(allowed, " or "));
  response.headers.emplace_back("Allow", join(allowed, ", "));
  return response;
}

}  // namespace

Response route(Cluster& cluster, LiveAccount& account, const Request& request) {
  try {
    return find_and_follow(cluster, account, request);
  } catch (const UserError& error) {
    return error_response(400, error.what());
  }
}

std::vector<std::string> route_names() {
  std::vector<std::string> names;
  for (const Route& route : routes()) {
    names.push_back(std::string(route.method).append(" ").append(route.path));
  }
  return names;
}

JsonObject addresses_of(const Cluster& cluster) {
  const std::vector<std::string> brokers = cluster.brokers();
  return {{"nameserver", cluster.nameserver()},
          {"brokers", JsonArray(brokers.begin(), brokers.end())},
          {"proxy", cluster.proxy()},
          {"proxy_remoting", cluster.proxy_remoting()}};
}

}  // namespace rmqconform::control
