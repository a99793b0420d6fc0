#include "fakes/upstream/admin.hpp"

#include <fmt/format.h>

#include <random>
#include <set>

#include "base/errors.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/status.hpp"

namespace rmqconform::upstream {
namespace {

void add_marked_names(std::set<std::string>& names, const JsonObject& table, std::string_view mark) {
  for (const auto& entry : table) {
    if (entry.key().find(mark) != std::string_view::npos) {
      names.emplace(entry.key());
    }
  }
}

}  // namespace

wire::Frame Admin::ask(const Address& server, const wire::Frame& request) {
  constexpr std::chrono::seconds patience{60};
  const std::string address = server.to_string();
  const bool was_connected = clients_.contains(address);
  try {
    return clients_.try_emplace(address, address, probe::Options{.timeout = patience}).first->second.call(request);
  } catch (const probe::Failure& failure) {
    clients_.erase(address);
    // Servers close a connection that has been idle for two minutes.
    if (was_connected && failure.kind() != probe::Failure::Kind::timed_out) {
      return ask(server, request);
    }
    throw UserError(fmt::format("the real cluster: {}", failure.what()));
  } catch (const DecodeError& error) {
    clients_.erase(address);
    throw UserError(fmt::format("{} does not speak RocketMQ's remoting protocol: {}", address, error.what()));
  }
}

wire::Frame Admin::require(const Address& server, const wire::Frame& request) {
  wire::Frame reply = ask(server, request);
  if (reply.code != 0) {
    throw ValueError("", fmt::format("the real cluster's {} refused {} with {}: {}", server.to_string(),
                                     wire::request_name(request.code),
                                     wire::status_name(wire::Protocol::remoting, reply.code), reply.remark));
  }
  return reply;
}

Json body_of(const wire::Frame& reply) {
  try {
    return wire::parse_loose_json(reply.body.view());
  } catch (const DecodeError& error) {
    throw UserError(fmt::format("the real cluster's answer cannot be read: {}", error.what()));
  }
}

void delete_topic(Admin& admin, const Address& nameserver, const std::vector<RealBroker>& brokers,
                  std::string_view topic) {
  for (const RealBroker& master : brokers) {
    admin.require(master.address, wire::Frame{.code = wire::code_of("DELETE_TOPIC_IN_BROKER")}.set("topic", topic));
  }
  admin.require(nameserver, wire::Frame{.code = wire::code_of("DELETE_TOPIC_IN_NAMESRV")}.set("topic", topic));
}

std::string random_mark() {
  std::random_device random;
  return fmt::format("rmqconform{:08x}", random());
}

void delete_marked(const Survey& cluster, std::string_view mark) {
  Admin admin;
  std::set<std::string> topics;
  for (const RealBroker& master : cluster.masters()) {
    const auto list = [&](int32_t code) { return body_of(admin.require(master.address, {.code = code})); };
    std::set<std::string> groups;
    add_marked_names(groups, members(list(wire::code_of("GET_ALL_SUBSCRIPTIONGROUP_CONFIG")), "subscriptionGroupTable"),
                     mark);
    for (const std::string& group : groups) {
      admin.require(master.address, wire::Frame{.code = wire::code_of("DELETE_SUBSCRIPTIONGROUP")}
                                        .set("groupName", group)
                                        .set("cleanOffset", "true")
                                        .set("removeOffset", "true"));
    }
    add_marked_names(topics, members(list(wire::code_of("GET_ALL_TOPIC_CONFIG")), "topicConfigTable"), mark);
  }
  // 4.9 makes a retry topic for a group with an illegal name, and then refuses to delete it.
  std::erase_if(topics, [](const std::string& topic) { return topic.find(' ') != std::string::npos; });
  for (const std::string& topic : topics) {
    delete_topic(admin, cluster.nameserver, cluster.masters(), topic);
  }
}

}  // namespace rmqconform::upstream
