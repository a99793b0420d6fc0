#pragma once

#include <map>
#include <string>

#include "base/address.hpp"
#include "base/json.hpp"
#include "fakes/probe/remoting_client.hpp"
#include "fakes/upstream/survey.hpp"
#include "fakes/wire/request_table.hpp"

namespace rmqconform::upstream {

// Blocking requests to a real cluster's servers. Both calls throw a UserError if no answer comes.
class Admin {
 public:
  wire::Frame ask(const Address& server, const wire::Frame& request);
  // Also throws if the server refuses.
  wire::Frame require(const Address& server, const wire::Frame& request);

 private:
  std::map<std::string, probe::RemotingClient> clients_;
};

// Throws UserError.
Json body_of(const wire::Frame& reply);

// The NameServer drops the whole route, until the brokers that still have the topic register again.
void delete_topic(Admin& admin, const Address& nameserver, const std::vector<RealBroker>& brokers,
                  std::string_view topic);
// A beginning for names that nobody else uses.
std::string random_mark();
// Deletes every group and topic whose name contains `mark`, and so their retry and dead-letter topics too.
void delete_marked(const Survey& cluster, std::string_view mark);

}  // namespace rmqconform::upstream
