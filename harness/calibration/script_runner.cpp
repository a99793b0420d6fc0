#include "harness/calibration/script_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "base/errors.hpp"
#include "fakes/probe/grpc_client.hpp"
#include "fakes/probe/remoting_client.hpp"
#include "harness/calibration/frames.hpp"

namespace rmqconform::calibration {
namespace {

using Milliseconds = std::chrono::milliseconds;

constexpr Milliseconds usual_patience{60'000};

Json describe_result(const probe::GrpcResult& result) {
  return JsonObject{{"grpc_status", result.grpc_status.value_or(-1)},
                    {"grpc_message", result.grpc_message},
                    {"replies", result.replies()}};
}

class ScriptRunner {
 public:
  ScriptRunner(Addresses servers, std::string prefix) : servers_(std::move(servers)), prefix_(std::move(prefix)) {}

  // Nothing for a request whose reply a later case collects.
  std::optional<Json> play(const std::string& name, const Json& request) {
    std::this_thread::sleep_for(Milliseconds(integer(request, "after_ms")));
    const auto deadline = std::chrono::steady_clock::now() + usual_patience;
    for (;; std::this_thread::sleep_for(Milliseconds(50))) {
      std::optional<Json> reply = attempt(name, request);
      const auto holds = [&](const auto& wanted) { return value_at(*reply, wanted.key()) == wanted.value(); };
      if (!reply || std::ranges::all_of(members(request, "until"), holds) ||
          std::chrono::steady_clock::now() > deadline) {
        return reply;
      }
    }
  }

 private:
  std::optional<Json> attempt(const std::string& name, const Json& request) {
    try {
      return has(request, "method") ? over_grpc(name, request) : over_remoting(name, request);
    } catch (const probe::Failure& failure) {
      if (failure.kind() == probe::Failure::Kind::timed_out) {
        return Json(JsonObject{{"silent", true}});
      }
      if (failure.kind() != probe::Failure::Kind::closed && failure.kind() != probe::Failure::Kind::reset) {
        throw;
      }
      remoting_.erase(connection_name(request));
      return Json(JsonObject{{"closed", true}});
    }
  }

  static std::string connection_name(const Json& request) { return text(request, "to") + "/" + text(request, "by"); }
  static Milliseconds patience(const Json& request) {
    return Milliseconds(integer(request, "patience_ms", usual_patience.count()));
  }

  std::optional<Json> over_remoting(const std::string& name, const Json& request) {
    const std::string address = std::map<std::string, std::string>{
        {"", servers_.broker},
        {"nameserver", servers_.nameserver},
        {"proxy",
         servers_.proxy_remoting}}.at(text(request, "to"));
    probe::RemotingClient& client = remoting_.try_emplace(connection_name(request), address).first->second;
    client.connection().set_timeout(patience(request));
    if (has(request, "hear")) {
      return hear(client, request);
    }
    const int32_t opaque = has(request, "join") ? begun_.at(text(request, "join")) : client.send(frame_of(request));
    if (flag(request, "background")) {
      begun_[name] = opaque;
      return std::nullopt;
    }
    return describe_frame(client.reply_to(opaque));
  }

  static Json hear(probe::RemotingClient& client, const Json& request) {
    wire::Frame heard = client.next_server_request();
    while (heard.code != integer(request, "hear")) {
      heard = client.next_server_request();
    }
    if (!heard.oneway) {
      wire::Frame answer = wire::reply_to(heard);
      answer.body = frame_of(request).body;
      client.send(answer);
    }
    return describe_frame(heard);
  }

  std::optional<Json> over_grpc(const std::string& name, const Json& request) {
    const std::string who = text(request, "by", "one");
    const std::string method = text(request, "method");
    probe::GrpcClient& client = grpc_.try_emplace(who, servers_.proxy).first->second;
    client.connection().set_timeout(patience(request));
    JsonObject metadata = members(request, "metadata");
    metadata.emplace("x-mq-client-id", prefix_ + who);
    client.metadata.clear();
    for (const auto& [key, value] : metadata) {
      client.metadata.emplace_back(key, as_text(value));
    }
    if (method == "Telemetry") {
      return over_telemetry(client, who, request);
    }
    const int32_t stream =
        has(request, "join") ? begun_.at(text(request, "join")) : client.begin(method, member(request, "request"));
    if (flag(request, "background")) {
      begun_[name] = stream;
      return std::nullopt;
    }
    return describe_result(client.finish(stream));
  }

  // A client has one stream. A case writes to it, if it has a request, and reads what comes next.
  Json over_telemetry(probe::GrpcClient& client, const std::string& who, const Json& request) {
    if (!telemetry_.contains(who)) {
      telemetry_[who] = client.open("Telemetry");
    }
    const int32_t stream = telemetry_.at(who);
    if (has(request, "request")) {
      client.write(stream, member(request, "request"));
    } else if (flag(request, "close")) {
      client.half_close(stream);
    }
    if (Json command = client.read(stream); !command.is_null()) {
      return command;
    }
    telemetry_.erase(who);
    return describe_result(client.finish(stream));
  }

  Addresses servers_;
  std::string prefix_;
  std::map<std::string, probe::RemotingClient> remoting_;
  std::map<std::string, probe::GrpcClient> grpc_;
  std::map<std::string, int32_t> telemetry_;
  std::map<std::string, int32_t> begun_;
};

}  // namespace

Replies play(const RequestScript& script, const Addresses& servers, const std::string& prefix) {
  ScriptRunner player(servers, prefix);
  Replies replies;
  for (const auto& [name, request] : script.cases) {
    try {
      if (auto reply = player.play(name, fill_in(request, prefix, replies))) {
        replies[name] = std::move(*reply);
      }
    } catch (const std::exception& error) {
      throw UserError(fmt::format("{}/{}: {}", script.name, name, error.what()));
    }
  }
  return replies;
}

}  // namespace rmqconform::calibration
