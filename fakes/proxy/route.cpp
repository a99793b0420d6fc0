// QueryRoute and QueryAssignment. A route names the endpoints that the client asked at, port included, as the real
// proxy does with useEndpointPortFromRequest; or else the proxies that the description gives the broker.
#include <algorithm>

#include "fakes/proxy/delivery.hpp"
#include "fakes/proxy/handlers.hpp"
#include "fakes/proxy/metadata.hpp"
#include "fakes/proxy/validation.hpp"

namespace rmqconform::proxy {
namespace {

void validate_endpoints(const v2::Endpoints& endpoints) {
  if (endpoints.scheme() == v2::ADDRESS_SCHEME_UNSPECIFIED && !endpoints.addresses().empty()) {
    throw Failure(v2::INTERNAL_SERVER_ERROR,
                  "No enum constant org.apache.rocketmq.proxy.common.Address.AddressScheme.ADDRESS_SCHEME_UNSPECIFIED");
  }
}

v2::AddressScheme scheme_of(const Address& address) {
  if (address.is_ipv6()) {
    return v2::IPv6;
  }
  return address.host.find_first_not_of("0123456789.") == std::string::npos ? v2::IPv4 : v2::DOMAIN_NAME;
}

v2::Endpoints endpoints_for(const Node& asked, const model::Broker& broker, const v2::Endpoints& requested) {
  v2::Endpoints endpoints;
  endpoints.set_scheme(v2::IPv4);
  for (const auto& node : asked.proxies) {
    if (std::ranges::count(broker.proxies, node->name) != 0) {
      endpoints.set_scheme(scheme_of(node->advertised));
      v2::Address& address = *endpoints.add_addresses();
      address.set_host(node->advertised.host);
      address.set_port(node->advertised.port);
    }
  }
  if (!endpoints.addresses().empty() || requested.addresses().empty()) {
    return endpoints;
  }
  endpoints = requested;
  for (v2::Address& address : *endpoints.mutable_addresses()) {
    if (const std::string& host = address.host(); host.starts_with('[') && host.ends_with(']')) {
      address.set_host(host.substr(1, host.size() - 2));
    }
  }
  return endpoints;
}

v2::Permission permission_of(int32_t bits) {
  if (model::permission::readable(bits)) {
    return model::permission::writable(bits) ? v2::READ_WRITE : v2::READ;
  }
  return model::permission::writable(bits) ? v2::WRITE : v2::NONE;
}

// What all of a broker's queues have in common.
template <class Request>
v2::MessageQueue queue_pattern(const Call& call, const Request& request, const model::RouteEntry& entry) {
  v2::MessageQueue queue;
  *queue.mutable_topic() = request.topic();
  queue.set_permission(permission_of(entry.permission));
  queue.mutable_broker()->set_name(entry.broker->name);
  *queue.mutable_broker()->mutable_endpoints() = endpoints_for(call.node, *entry.broker, request.endpoints());
  return queue;
}

// By queue id. Where the counts differ, the real proxy gives the lowest ids to the queues that go one way only.
std::vector<v2::Permission> queue_permissions(const model::RouteEntry& entry) {
  const v2::Permission whole = permission_of(entry.permission);
  const auto repeated = [](int32_t count, v2::Permission permission) {
    return std::vector(static_cast<size_t>(std::max(count, 0)), permission);
  };
  if (whole == v2::NONE) {
    return repeated(std::max({1, entry.read_queues, entry.write_queues}), whole);
  }
  if (whole != v2::READ_WRITE) {
    return repeated(whole == v2::READ ? entry.read_queues : entry.write_queues, whole);
  }
  const auto [both_ways, all] = std::minmax(entry.read_queues, entry.write_queues);
  auto permissions = repeated(all - both_ways, entry.read_queues == all ? v2::READ : v2::WRITE);
  permissions.resize(static_cast<size_t>(std::max(all, 0)), whole);
  return permissions;
}

std::vector<v2::MessageType> accepted_types(const TopicView& view) {
  if (view.takes_every_type) {
    return {v2::NORMAL, v2::FIFO, v2::DELAY, v2::TRANSACTION, v2::LITE, v2::PRIORITY};
  }
  if (view.type == MessageType::mixed) {
    return {v2::NORMAL, v2::FIFO, v2::DELAY, v2::TRANSACTION};
  }
  return {grpc_type_of(view.type)};
}

template <class Request>
TopicView routed_topic(const Call& call, const Request& request) {
  validate_endpoints(request.endpoints());
  TopicView view = look_up_topic(call.state, request.topic().name());
  require_route(view, request.topic().name());
  return view;
}

}  // namespace

void query_route(const Call& call, const v2::QueryRouteRequest& request, v2::QueryRouteResponse& reply) {
  validate_topic(request.topic());
  const TopicView view = routed_topic(call, request);
  for (const model::RouteEntry& entry : view.route) {
    v2::MessageQueue queue = queue_pattern(call, request, entry);
    for (const v2::MessageType type : accepted_types(view)) {
      queue.add_accept_message_types(type);
    }
    for (int32_t broker_id = 0; broker_id < std::ssize(entry.broker->addresses); ++broker_id) {
      queue.mutable_broker()->set_id(broker_id);
      int32_t queue_id = 0;
      for (const v2::Permission permission : queue_permissions(entry)) {
        queue.set_id(queue_id++);
        queue.set_permission(permission);
        *reply.add_message_queues() = queue;
      }
    }
  }
}

void query_assignment(const Call& call, const v2::QueryAssignmentRequest& request, v2::QueryAssignmentResponse& reply) {
  validate_topic(request.topic());
  validate_group(request.group());
  require_permission(call, "Sub", request.topic().name(), request.group().name());
  const TopicView view = routed_topic(call, request);
  const model::GroupConfig* group = look_up_group(call.state, request.group().name());
  const bool by_queue = group != nullptr && group->fifo && group->lite_parent().empty();
  for (const model::RouteEntry& entry : view.route) {
    v2::MessageQueue queue = queue_pattern(call, request, entry);
    for (int32_t queue_id = 0; is_readable(entry) && queue_id < (by_queue ? entry.read_queues : 1); ++queue_id) {
      queue.set_id(by_queue ? queue_id : model::any_queue);
      *reply.add_assignments()->mutable_message_queue() = queue;
    }
  }
  if (reply.assignments().empty()) {
    throw Failure(v2::FORBIDDEN, "no readable queue");
  }
}

}  // namespace rmqconform::proxy
