#pragma once

#include <map>
#include <string>

#include "base/address.hpp"
#include "base/json.hpp"
#include "fakes/probe/remoting_client.hpp"
#include "fakes/upstream/survey.hpp"

namespace rmqconform::upstream {

namespace request_code {
constexpr int32_t query_offset = 14;
constexpr int32_t commit_offset = 15;
constexpr int32_t update_topic = 17;
constexpr int32_t all_topics = 21;
constexpr int32_t max_offset = 30;
constexpr int32_t min_offset = 31;
constexpr int32_t unregister_client = 35;
constexpr int32_t route = 105;
constexpr int32_t cluster_info = 106;
constexpr int32_t update_group = 200;
constexpr int32_t all_groups = 201;
constexpr int32_t delete_group = 207;
constexpr int32_t delete_topic = 215;
constexpr int32_t delete_route = 216;
constexpr int32_t reset_offset = 222;
constexpr int32_t topics_of_group = 343;
constexpr int32_t topic_config = 351;
constexpr int32_t group_config = 352;
constexpr int32_t set_consume_mode = 401;
}  // namespace request_code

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
