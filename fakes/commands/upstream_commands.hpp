#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "fakes/commands/message_query.hpp"
#include "fakes/commands/needs_fake.hpp"
#include "fakes/upstream/admin.hpp"

namespace rmqconform {

// The commands that concern state, as admin requests to a real cluster. They wait for it, so they run on their caller's
// thread, one at a time, and traffic goes on meanwhile.
class UpstreamCommands {
 public:
  // Makes the description's topics and groups. If it names brokers, only those get them.
  UpstreamCommands(upstream::Survey real, const Json& description);

  // Nothing for a command of another kind.
  std::optional<Json> run(std::string_view name, const Json& arguments);
  std::vector<StoredMessage> find_messages(const MessageQuery& query);

 private:
  struct Holder {
    upstream::RealBroker broker;
    Json config;
  };

  // upstream_config.cpp
  // `kind` is "topic" or "group". Null if the broker has none of that name; from 5.0 on, asking creates a group.
  Json config_on(const upstream::RealBroker& broker, std::string_view kind, const std::string& name);
  std::vector<Holder> holders_of(const std::string& topic);
  void set_topic(const Json& given);
  void put_topic(const upstream::RealBroker& broker, const Json& current, const Json& arguments);
  void set_group(const Json& arguments);
  void set_consume_modes();
  void set_broker(const Json& arguments);
  int32_t permitted_by(const upstream::RealBroker& broker, int32_t topic_permission) const;
  void set_member(const Json& arguments);

  // upstream_store.cpp
  std::vector<Holder> named_holders(const Json& arguments, std::string_view key);
  int64_t offset_of(int32_t code, const Holder& holder, int64_t queue);
  Json inject(const Json& arguments);
  Json offsets(const Json& arguments);
  void set_offset(const Json& arguments);

  static void await(const std::string& what, const std::function<bool()>& done);

  upstream::Survey real_;
  std::vector<upstream::RealBroker> brokers_;
  bool quick_;
  std::mutex mutex_;
  upstream::Admin admin_;
  std::map<std::string, JsonObject> unrouted_;  // A real topic has no route only by not being there yet.
  std::set<std::string> topics_;
  std::map<std::string, bool> group_pops_;
  // A real broker's own permission would reach everybody's topics, so we narrow that of ours on it instead.
  std::map<std::string, int32_t> broker_permissions_;
  std::map<std::pair<std::string, std::string>, int32_t> before_narrowing_;  // By broker and topic.
  std::map<std::string, upstream::Admin> members_;  // By client id, as a broker counts one for each connection.
};

}  // namespace rmqconform
