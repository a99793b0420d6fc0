#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/text.hpp"
#include "fakes/commands/handlers.hpp"
#include "fakes/commands/upstream_commands.hpp"

namespace rmqconform {
namespace {

[[noreturn]] void needs_the_fake(std::string_view what) {
  throw NeedsFake("", fmt::format("a real cluster cannot be told to {}", what));
}

Json named_entry(const boost::json::key_value_pair& entry) {
  Json arguments = entry.value();
  arguments.as_object()["name"] = entry.key();
  return arguments;
}

// A group's settings are replaced whole, but its attributes are sent as changes.
JsonObject changed_group(JsonObject config, const Json& arguments) {
  for (const auto& [ours, theirs] : {std::pair{"fifo", "consumeMessageOrderly"},
                                     {"consume_enabled", "consumeEnable"},
                                     {"max_retries", "retryMaxTimes"}}) {
    if (has(arguments, ours)) {
      config[theirs] = member(arguments, ours);
    }
  }
  if (has(arguments, "retry_delays_ms")) {
    config["groupRetryPolicy"] = JsonObject{
        {"type", "CUSTOMIZED"}, {"customizedRetryPolicy", JsonObject{{"next", member(arguments, "retry_delays_ms")}}}};
  }
  JsonObject& attributes = config["attributes"].emplace_object();
  if (has(arguments, "lite_parent")) {
    attributes["+lite.bind.topic"] = member(arguments, "lite_parent");
  }
  if (has(arguments, "exclusive")) {
    attributes["+lite.sub.model"] = flag(arguments, "exclusive") ? "Exclusive" : "Shared";
  }
  return config;
}

}  // namespace

void check_description_for_upstream(const Json& description) {
  for (const auto& [key, what] : {std::pair{"accounts", "add accounts"},
                                  {"limits", "change its limits"},
                                  {"settings", "change its settings"},
                                  {"producer_backoff", "change its producers' backoff"}}) {
    if (has(description, key)) {
      needs_the_fake(what);
    }
  }
  if (flag(description, "auto_create_topics") || !flag(description, "auto_create_groups", true)) {
    needs_the_fake("change what it creates at first use");
  }
  for (const auto& broker : members(description, "brokers")) {
    if (integer(broker.value(), "slaves") > 0) {
      needs_the_fake("add a slave");
    }
  }
  for (const auto& topic : members(description, "topics")) {
    check_command_for_upstream("topic", topic.value());
  }
}

void check_command_for_upstream(std::string_view name, const Json& arguments) {
  static const std::map<std::string_view, std::string_view> impossible = {
      {"advance", "move its clock"},
      {"reset", "drop its state"},
      {"push", "send a request to its clients"},
      {"topics", "list its topics"},
      {"groups", "list its groups"},
      {"clients", "list its clients"},
      {"redeliver", "deliver a message again"},
      {"end_invisibility", "show its hidden messages"}};
  if (const auto found = impossible.find(has(member(arguments, "do"), "push") ? "push" : name);
      found != impossible.end()) {
    needs_the_fake(found->second);
  }
  if (has(member(arguments, "do"), "commands")) {
    needs_the_fake("run the commands of a rule");
  }
  const auto is_proxy = [](const Json& node) { return as_text(node).starts_with("proxy"); };
  if (name == "forget" && !std::ranges::all_of(as_list(member(arguments, "node")), is_proxy)) {
    needs_the_fake("forget a broker's clients");
  }
  if (has(arguments, "advertise")) {
    needs_the_fake("advertise another address");
  }
  if (has(arguments, "route_delay_ms")) {
    needs_the_fake("delay a route");
  }
  if (has(arguments, "born_host")) {
    needs_the_fake("record another born host");
  }
}

UpstreamCommands::UpstreamCommands(upstream::Survey real, const Json& description)
    : real_(std::move(real)), brokers_(real_.masters()), quick_(flag(description, "quick")) {
  if (const JsonObject& named = members(description, "brokers"); !named.empty()) {
    std::erase_if(brokers_, [&](const auto& broker) { return !named.contains(broker.name); });
    if (brokers_.size() != named.size()) {
      needs_the_fake("add a broker");
    }
    std::ranges::sort(brokers_, {}, [&](const upstream::RealBroker& broker) { return named.find(broker.name); });
  }
  for (const auto& broker : members(description, "brokers")) {
    set_broker(named_entry(broker));
  }
  for (const auto& topic : members(description, "topics")) {
    set_topic(named_entry(topic));
  }
  for (const auto& group : members(description, "groups")) {
    set_group(named_entry(group));
  }
}

std::optional<Json> UpstreamCommands::run(std::string_view name, const Json& arguments) {
  const std::lock_guard lock(mutex_);
  if (name == "inject") {
    return inject(arguments);
  }
  if (name == "offsets") {
    return offsets(arguments);
  }
  if (name == "topic") {
    set_topic(arguments);
  } else if (name == "group") {
    set_group(arguments);
  } else if (name == "broker") {
    set_broker(arguments);
  } else if (name == "member") {
    set_member(arguments);
  } else if (name == "set_offset") {
    set_offset(arguments);
  } else if (name == "delete_topic") {
    named_holders(arguments, "name");
    upstream::delete_topic(admin_, real_.nameserver, real_.masters(), text(arguments, "name"));
    topics_.erase(text(arguments, "name"));
  } else {
    return std::nullopt;
  }
  return Json(JsonObject());
}

void UpstreamCommands::await(const std::string& what, const std::function<bool()>& done) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw UserError("the real cluster took over a minute to " + what);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

Json UpstreamCommands::config_on(const upstream::RealBroker& broker, std::string_view kind, const std::string& name) {
  const bool is_topic = kind == "topic";
  const int32_t one = is_topic ? wire::code_of("GET_TOPIC_CONFIG") : wire::code_of("GET_SUBSCRIPTIONGROUP_CONFIG");
  if (!wire::server_has(real_.server, one)) {
    const int32_t all =
        is_topic ? wire::code_of("GET_ALL_TOPIC_CONFIG") : wire::code_of("GET_ALL_SUBSCRIPTIONGROUP_CONFIG");
    const Json body = upstream::body_of(admin_.require(broker.address, {.code = all}));
    return member(member(body, is_topic ? "topicConfigTable" : "subscriptionGroupTable"), name);
  }
  const auto request = wire::Frame{.code = one}.set(kind, name);
  const auto answer = static_cast<model::Code>(admin_.ask(broker.address, request).code);
  const bool is_missing = answer == model::Code::topic_not_exist || answer == model::Code::group_not_exist;
  return is_missing ? Json() : upstream::body_of(admin_.require(broker.address, request));
}

std::vector<UpstreamCommands::Holder> UpstreamCommands::holders_of(const std::string& topic) {
  std::vector<Holder> holders;
  for (const upstream::RealBroker& broker : brokers_) {
    if (Json config = config_on(broker, "topic", topic); !config.is_null()) {
      holders.push_back({broker, std::move(config)});
      if (const auto own = before_narrowing_.find({broker.name, topic}); own != before_narrowing_.end()) {
        holders.back().config.as_object()["perm"] = own->second;
      }
    }
  }
  return holders;
}

void UpstreamCommands::set_topic(const Json& given) {
  const std::string name = text(given, "name");
  const std::vector<Holder> holders = holders_of(name);
  JsonObject merged = given.as_object();
  if (const auto waiting = unrouted_.extract(name)) {
    merged.insert(waiting.mapped().begin(), waiting.mapped().end());
  }
  const Json arguments = merged;
  if (!flag(arguments, "routed", true)) {
    if (!holders.empty()) {
      needs_the_fake("hide the route of a topic that it has");
    }
    unrouted_[name] = std::move(merged);
    return;
  }
  const auto holder_named = [&](const std::string& broker) {
    return std::ranges::find_if(holders, [&](const Holder& holder) { return holder.broker.name == broker; });
  };
  const JsonArray& named = items(arguments, "brokers");
  std::vector<upstream::RealBroker> wanted = brokers_;
  std::vector<upstream::RealBroker> losing;
  std::erase_if(wanted, [&](const upstream::RealBroker& broker) {
    const bool holds = holder_named(broker.name) != holders.end();
    const bool left_out = !named.empty() && std::ranges::count(named, Json(broker.name)) == 0;
    if (holds && left_out) {
      losing.push_back(broker);
    }
    return named.empty() ? !holders.empty() && !holds : left_out;
  });
  if (wanted.size() < named.size()) {
    throw ValueError("/brokers", "the real cluster does not have each of these brokers");
  }
  if (!losing.empty()) {
    upstream::delete_topic(admin_, real_.nameserver, losing, name);
  }
  for (const upstream::RealBroker& broker : wanted) {
    const auto own = holder_named(broker.name);
    put_topic(broker, holders.empty() ? Json() : (own != holders.end() ? *own : holders.front()).config, arguments);
  }
  topics_.insert(name);
  set_consume_modes();
}

void UpstreamCommands::put_topic(const upstream::RealBroker& broker, const Json& current, const Json& arguments) {
  const std::string name = text(arguments, "name");
  const model::TopicConfig usual;
  const int64_t read_queues = integer(arguments, "queues", integer(current, "readQueueNums", usual.read_queues));
  const int32_t own_permission =
      commands::permission_in(arguments, static_cast<int32_t>(integer(current, "perm", usual.permission)));
  const int32_t permission = permitted_by(broker, own_permission);
  wire::Frame request{.code = wire::code_of("UPDATE_AND_CREATE_TOPIC")};
  request.set("topic", name).set("defaultTopic", "TBW102").set("perm", permission).set("readQueueNums", read_queues);
  request.set("writeQueueNums", integer(arguments, "queues", integer(current, "writeQueueNums", usual.write_queues)));
  request.set("topicFilterType", text(current, "topicFilterType", "SINGLE_TAG"));
  request.set("topicSysFlag", integer(current, "topicSysFlag")).set("order", flag(current, "order") ? "true" : "false");
  if (has(arguments, "type") || (current.is_null() && !name.starts_with(model::retry_prefix))) {
    request.set("attributes", "+message.type=" + upper(text(arguments, "type", "normal")));
  }
  admin_.require(broker.address, request);
  before_narrowing_.erase({broker.name, name});
  if (permission != own_permission) {
    before_narrowing_[{broker.name, name}] = own_permission;
  }
  await("route the topic " + name, [&] {
    const wire::Frame route = admin_.ask(real_.nameserver, probe::route_request(name));
    const Json body = route.code == 0 ? upstream::body_of(route) : Json();
    return std::ranges::any_of(items(body, "queueDatas"), [&](const Json& queues) {
      return text(queues, "brokerName") == broker.name && integer(queues, "readQueueNums") == read_queues &&
             integer(queues, "perm") == permission;
    });
  });
}

void UpstreamCommands::set_group(const Json& arguments) {
  const std::string name = text(arguments, "name");
  JsonObject wanted = arguments.as_object();
  // A proxy reads a group's settings from any broker of its cluster.
  for (const upstream::RealBroker& broker : real_.masters()) {
    const Json known = config_on(broker, "group", name);
    const Json current = known.is_null() ? JsonObject{{"groupName", name}} : known;
    if (quick_ && !has(member(current, "groupRetryPolicy"), "customizedRetryPolicy")) {
      wanted.emplace("retry_delays_ms", JsonArray(model::max_delay_level, Json(1000)));
    }
    admin_.require(broker.address, {.code = wire::code_of("UPDATE_AND_CREATE_SUBSCRIPTIONGROUP"),
                                    .body = Bytes(compact(changed_group(current.as_object(), wanted)))});
  }
  for (const upstream::RealBroker& broker : brokers_) {
    put_topic(broker, Json(), JsonObject{{"name", model::retry_topic(name)}, {"queues", 1}});
  }
  if (has(arguments, "pop")) {
    group_pops_[name] = flag(arguments, "pop");
    set_consume_modes();
  }
}

// A real broker has a mode for each pair of a group and a topic.
void UpstreamCommands::set_consume_modes() {
  for (const auto& [group, pops] : group_pops_) {
    for (const std::string& topic : topics_) {
      const JsonObject mode{{"topic", topic}, {"consumerGroup", group}, {"mode", pops ? "POP" : "PULL"}};
      for (const Holder& holder : holders_of(topic)) {
        admin_.require(holder.broker.address,
                       {.code = wire::code_of("SET_MESSAGE_REQUEST_MODE"), .body = Bytes(compact(mode))});
      }
    }
  }
}

void UpstreamCommands::set_broker(const Json& arguments) {
  const std::string name = text(arguments, "name");
  if (std::ranges::count(brokers_, name, &upstream::RealBroker::name) == 0) {
    throw ValueError("/name", fmt::format("the real cluster has no broker \"{}\"", name));
  }
  if (!has(arguments, "permission")) {
    return;
  }
  broker_permissions_[name] = commands::permission_in(arguments, model::permission::inherit);
  for (const std::string& topic : topics_) {
    for (const Holder& holder : holders_of(topic)) {
      if (holder.broker.name == name) {
        put_topic(holder.broker, holder.config, JsonObject{{"name", topic}});
      }
    }
  }
}

int32_t UpstreamCommands::permitted_by(const upstream::RealBroker& broker, int32_t topic_permission) const {
  const auto found = broker_permissions_.find(broker.name);
  return found == broker_permissions_.end() ? topic_permission : topic_permission & found->second;
}

void UpstreamCommands::set_member(const Json& arguments) {
  const std::string group = text(arguments, "group");
  const std::string client_id = text(arguments, "client_id");
  wire::Frame request{.code = wire::code_of("UNREGISTER_CLIENT")};
  request.set("clientID", client_id).set("consumerGroup", group);
  if (flag(arguments, "present", true)) {
    // A broker drops the group's subscriptions that a heartbeat leaves out, and keeps those that are newer.
    request = probe::consumer_heartbeat(client_id, group, model::retry_topic(group));
    Json body = upstream::body_of(request);
    JsonArray& subscriptions = body.at("consumerDataSet").at(0).at("subscriptionDataSet").as_array();
    for (const std::string& topic : topics_) {
      subscriptions.push_back(Json(subscriptions.front()));
      subscriptions.back().at("topic") = topic;
    }
    request.body = Bytes(compact(body));
  }
  for (const upstream::RealBroker& broker : brokers_) {
    members_[client_id].require(broker.address, request);
  }
}

}  // namespace rmqconform
