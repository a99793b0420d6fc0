#include "harness/explore/draft.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace rmqconform::explore {
namespace {

// A call meets each fault for one timeout, and a client may chain several requests and attempts.
constexpr int64_t request_timeout_ms = 3000;
constexpr int64_t troubled_call_limit_ms = 45'000;

void add_words(std::vector<std::string>& list, std::string_view words) {
  std::ranges::for_each(split(words, ' '), [&](std::string_view word) { list.emplace_back(word); });
}

}  // namespace

JsonObject slow_unregister() {
  return {{"on", "unregister"}, {"optional", true}, {"do", JsonObject{{"delay_ms", 400}}}};
}

Draft::Draft(Random& its_random, const std::vector<std::string>& its_capabilities, FaultGenerator& its_faults)
    : random(its_random),
      is_grpc(std::ranges::count(its_capabilities, "grpc") > 0),
      consumer_options{{"request_timeout_ms", request_timeout_ms}},
      producer_options(consumer_options),
      capabilities_(its_capabilities),
      fault_generator_(its_faults) {}

bool Draft::can(std::string_view capability) const {
  return std::ranges::count(capabilities_, capability) > 0;
}

std::vector<ClientKind> Draft::consumer_kinds() const {
  std::vector<ClientKind> kinds;
  for (const ClientKind kind :
       {ClientKind::push, ClientKind::simple, ClientKind::pull, ClientKind::lite_push, ClientKind::lite_simple}) {
    kinds.insert(kinds.end(), can(client_kinds.of(kind)) ? 1 : 0, kind);
  }
  return kinds;
}

void Draft::use_consumer(ClientKind kind) {
  consumer_kind = kind;
  if (is_lite(kind)) {
    topic_settings["type"] = "lite";
    group["lite_parent"] = topic;
  }
}

void Draft::use_order() {
  is_ordered = is_grpc ? !is_lite(consumer_kind) : consumer_kind == ClientKind::push && can("orderly");
  if (is_ordered && is_grpc) {
    topic_settings["type"] = "fifo";
    group["fifo"] = true;
  } else if (is_ordered) {
    consumer_options["orderly"] = true;
  }
}

void Draft::use_transactions() {
  has_transactions = true;
  topic_settings["type"] = "transaction";
  producer_options["transactions"] = true;
  // Not every client's transaction producer has these options.
  producer_options.erase("auto_batch_ms");
  producer_options.erase("attempt_timeout_ms");
}

void Draft::use_small_cache() {
  if (has_listener(consumer_kind) && can("cache_limits")) {
    consumer_options.insert({{"cache_messages", 16}, {"cache_mib", 1}});
  }
}

void Draft::use_few_threads() {
  if (has_listener(consumer_kind)) {
    consumer_options["threads"] = random.between(1, 2);
  }
}

void Draft::add_to_names(const std::string& suffix) {
  suffix_ = suffix;
  topic += suffix;
  queues = {{topic, 2}};
}

void Draft::use_two_brokers(bool wants_own_proxies) {
  brokers = {"broker-a", "broker-b"};
  const bool has_own_proxies = is_grpc && wants_own_proxies;
  cluster["brokers"] =
      parse_json(has_own_proxies ? R"({"broker-a": {"proxy": "proxy"}, "broker-b": {"proxy": "proxy-2"}})"
                                 : R"({"broker-a": {}, "broker-b": {}})");
  if (has_own_proxies) {
    cluster["proxies"] = 2;
  }
}

void Draft::choose_setting() {
  // Most applications use a push consumer, and most of a client's code is in it.
  if (const std::vector<ClientKind> kinds = consumer_kinds(); !kinds.empty()) {
    use_consumer(random.chance(0.45) ? kinds.front() : random.pick(kinds));
  }
  queues["Orders"] = random.pick({1, 1, 2, 4});
  if (random.chance(0.4) && !is_lite(consumer_kind)) {
    use_two_brokers(is_grpc && random.chance(0.5));
  }
  const bool is_remoting_push = !is_grpc && consumer_kind == ClientKind::push;
  if (random.chance(0.3)) {
    use_order();
    if (is_ordered && is_remoting_push && can("broadcast") && random.chance(0.25)) {
      consumer_options["broadcast"] = true;
    }
  } else if (is_remoting_push && can("pop") && random.chance(0.15)) {
    consumer_options["pop"] = group["pop"] = true;
  } else if (is_remoting_push && can("broadcast") && random.chance(0.15)) {
    consumer_options["broadcast"] = true;
  }
  if (is_remoting_push && can("batch_listener") && random.chance(0.3)) {
    consumer_options["batch_size"] = 3;
  }
  if (is_remoting_push && random.chance(0.25)) {
    consumer_options["max_retries"] = 2;
  } else if (is_grpc && random.chance(0.25)) {
    group["max_retries"] = 2;
  }
  if (consumer_kind == ClientKind::pull && random.chance(0.4)) {
    consumer_options["auto_commit"] = true;
  }
  if (random.chance(0.15)) {
    use_small_cache();
  }
  if (random.chance(0.15)) {
    use_few_threads();
  }
  // A broadcast consumer would take over the offsets file of an earlier one.
  if (can("shared_instance") && !consumer_options.contains("broadcast") && random.chance(0.2)) {
    consumer_options["shared_instance"] = producer_options["shared_instance"] = true;
  }
}

size_t Draft::start(ClientKind kind, JsonObject step, const JsonObject& options) {
  const auto earlier = std::ranges::count(clients, kind, &Client::kind);
  const std::string name =
      std::string(client_kinds.of(kind)) + suffix_ + (earlier == 0 ? "" : fmt::format("-{}", earlier + 1));
  JsonObject whole{{"start", client_kinds.of(kind)}, {"as", name}};
  whole.insert(step.begin(), step.end());
  whole.emplace("options", options);
  if (!suffix_.empty()) {
    whole.insert({{"topic", topic}, {"group", kind == ClientKind::producer ? "Producers" + suffix_ : group_name()}});
  }
  if (has_trouble) {
    whole.insert({{"may_fail", true}, {"within_ms", troubled_call_limit_ms}});
  }
  clients.push_back({name, kind, flag(whole, "may_fail") || whole.contains("if_failed"), true, text(whole, "process")});
  steps.push_back(std::move(whole));
  return clients.size() - 1;
}

size_t Draft::start_consumer(JsonObject more) {
  more["reads_all"] = true;
  if (!listener.empty() && has_listener(consumer_kind)) {
    more.emplace("listener", listener);
  }
  const bool waits = !more.contains("background");
  const size_t consumer = start(consumer_kind, std::move(more), consumer_options);
  if (is_lite(consumer_kind) && waits) {
    call(consumer, {{"subscribe_lite", JsonObject{{"lite_topic", lite_topic}}}});
  }
  return consumer;
}

size_t Draft::start_producer(JsonObject more) {
  return start(ClientKind::producer, std::move(more), producer_options);
}

JsonObject& Draft::call(size_t client, JsonObject step) {
  step["by"] = clients[client].name;
  if (clients[client].may_have_failed) {
    step.emplace("if_ok", clients[client].name);
  }
  if (has_trouble) {
    step.insert({{"may_fail", true}, {"within_ms", troubled_call_limit_ms}});
  }
  // These may wait for an open pull, which takes up to 30 s.
  if (clients[client].kind == ClientKind::pull && (step.contains("close") || step.contains("unsubscribe"))) {
    step.emplace("within_ms", troubled_call_limit_ms);
  }
  return steps.emplace_back(std::move(step)).as_object();
}

void Draft::close(size_t client, JsonObject more) {
  more["close"] = JsonObject();
  call(client, std::move(more));
  clients[client].is_open = false;
}

void Draft::close_all() {
  std::vector<size_t> open = open_clients(false);
  std::ranges::copy(open_clients(true), std::back_inserter(open));
  random.shuffle(open);
  std::ranges::for_each(open, [&](size_t client) { close(client); });
}

std::vector<size_t> Draft::open_clients(bool producers) const {
  std::vector<size_t> open;
  for (size_t index = 0; index < clients.size(); ++index) {
    if (clients[index].is_open && (clients[index].kind == ClientKind::producer) == producers) {
      open.push_back(index);
    }
  }
  return open;
}

void Draft::server(const std::string& command, Json arguments) {
  steps.push_back(JsonObject{{"server", JsonObject{{command, std::move(arguments)}}}});
}

JsonObject Draft::next_message() {
  JsonObject message{{"body", fmt::format("m{}{}", ++messages, suffix_)}};
  if (is_ordered) {
    message["message_group"] = consumer_options.contains("parallel_groups") && messages % 3 == 0 ? "refunds" : "orders";
  }
  if (is_lite(consumer_kind)) {
    message["lite_topic"] = lite_topic;
  }
  return message;
}

void Draft::inject(int64_t count) {
  JsonArray list;
  const auto& [name, queue_count] = random.pick(queues);
  const JsonObject place{
      {"topic", name}, {"broker", random.pick(brokers)}, {"queue", random.between(0, queue_count - 1)}};
  while (std::ssize(list) < count) {
    list.emplace_back(next_message()).as_object().insert(place.begin(), place.end());
  }
  server("inject", std::move(list));
}

void Draft::inject_tagged(std::string_view tag, int64_t count) {
  inject(count);
  for (Json& message : steps.back().at_pointer("/server/inject").as_array()) {
    message.as_object()["tag"] = tag;
  }
}

void Draft::inject_into_every_queue() {
  JsonArray list;
  for (const auto& [name, queue_count] : queues) {
    for (const std::string& broker : brokers) {
      for (int64_t queue = 0; queue < queue_count; ++queue) {
        list.emplace_back(next_message()).as_object().insert({{"topic", name}, {"broker", broker}, {"queue", queue}});
      }
    }
  }
  server("inject", std::move(list));
}

JsonObject& Draft::send(size_t producer, const std::string& mode) {
  JsonObject step{{"send", mode == "batch" ? Json(JsonArray{next_message(), next_message()}) : Json(next_message())}};
  if (has_transactions) {
    step.insert({{"mode", "transaction"}, {"resolve", random.pick({"commit", "rollback", "unknown"})}});
  } else if (mode != "sync") {
    step["mode"] = mode;
  }
  return call(producer, std::move(step));
}

std::vector<Draft::SendWay> Draft::send_ways() const {
  if (has_transactions) {
    return {{"transaction", {}}};
  }
  std::vector<JsonObject> routings(1);
  if (!is_grpc && !is_ordered) {
    routings.push_back({{"message_group", "orders"}});
    routings.push_back({{"queue", JsonObject{{"broker", brokers.front()}, {"queue", 0}}}});
  }
  std::vector<SendWay> ways;
  for (const std::string mode : {"sync", "async", "oneway"}) {
    for (const JsonObject& routing : routings) {
      ways.insert(ways.end(), mode == "sync" || (can("send_" + mode) && !is_ordered) ? 1 : 0, {mode, routing});
    }
  }
  ways.insert(ways.end(), can("send_batch") && !is_grpc && !is_ordered ? 1 : 0, {"batch", {}});
  return ways;
}

JsonObject& Draft::send(size_t producer, const SendWay& way) {
  JsonObject& step = send(producer, way.mode);
  for (const auto& [key, value] : way.routing) {
    step["send"].as_object()[key] = value;
  }
  return step;
}

void Draft::poll(size_t consumer) {
  call(consumer, {{"receive", JsonObject{{"count", 0}}}, {"may_fail", true}});
  if (is_simple(consumer_kind) && random.chance(0.2)) {
    call(consumer, {{"change_invisible", JsonObject()}, {"invisible_ms", 1000}, {"may_fail", true}});
  }
  if (random.chance(0.8)) {
    call(consumer, {{is_simple(consumer_kind) ? "ack" : "commit", JsonObject()}, {"may_fail", true}});
  }
}

void Draft::let_consumers_work() {
  if (!has_listener(consumer_kind)) {
    std::ranges::for_each(open_clients(false), [&](size_t consumer) { poll(consumer); });
  } else if (!open_clients(false).empty()) {
    steps.push_back(JsonObject{
        {"wait", JsonObject{{"delivered",
                             suffix_.empty() && clients.size() > 1 ? "*" : clients[open_clients(false).front()].name}}},
        {"may_fail", true},
        {"at_most_ms", 6000}});
  }
}

std::vector<std::string> Draft::operations() const {
  std::vector<std::string> used;
  add_words(used, is_grpc ? "route heartbeat settings unregister" : "route heartbeat unregister");
  add_words(used, std::ranges::count(clients, ClientKind::producer, &Client::kind) > 0 ? "send" : "");
  add_words(used, has_transactions ? "end_transaction" : "");
  if (std::ranges::all_of(clients, [](const Client& one) { return one.kind == ClientKind::producer; }) &&
      !clients.empty()) {
    return used;
  }
  add_words(used, "receive");
  const bool fails = !listener.empty() || !has_listener(consumer_kind);
  if (is_grpc || consumer_options.contains("pop")) {
    add_words(used, has_listener(consumer_kind) ? "ack assignment" : "ack");
    add_words(used, !fails ? "" : is_ordered && has_listener(consumer_kind) ? "dead_letter" : "change_invisible");
    add_words(used, is_lite(consumer_kind) ? "sync_lite" : "");
  } else {
    add_words(used, consumer_options.contains("broadcast") ? "" : "members query_offset commit");
    add_words(used, is_ordered ? "lock unlock" : listener.empty() ? "" : "send_back send");
  }
  return used;
}

JsonObject Draft::choose_fault(const std::vector<std::string>& kinds, const std::string& operation) {
  const PossibleFault* fault =
      fault_generator_.choose(random, operation.empty() ? operations() : std::vector{operation}, kinds);
  if (fault == nullptr) {
    return {};
  }
  has_trouble = true;
  JsonObject rule{{"id", fmt::format("{}-{}", fault->kind, ++rules_)},
                  {"on", fault->operation},
                  {"optional", true},
                  {"do", fault->actions}};
  if (random.chance(0.25)) {
    rule["skip"] = random.between(1, 2);
  }
  // A rule with no count lasts until it is lifted.
  if (fault->kind == "held" || fault->actions.contains("drop") || fault->kind == "cut-off" || random.chance(0.6)) {
    rule["times"] = random.pick({1, 1, 2, 4});
  }
  return rule;
}

std::string Draft::some_node() {
  if (is_grpc) {
    return cluster.contains("proxies") && random.chance(0.5) ? "proxy-2" : "proxy";
  }
  return random.chance(0.15) ? "nameserver" : random.pick(brokers);
}

void Draft::settle() {
  steps.push_back(JsonObject{{"settle", JsonObject()}});
}

JsonObject Draft::description() const {
  JsonObject described = cluster;
  // The first topic is the steps' default, so the others come after ours.
  JsonObject& all_topics = described["topics"].emplace_object();
  const Json given = cluster;
  for (const auto& [name, count] : queues) {
    (all_topics[name] = topic_settings).as_object()["queues"] =
        integer(member(member(given, "topics"), name), "queues", count);
  }
  for (const auto& [name, settings] : members(given, "topics")) {
    all_topics.emplace(name, settings);
  }
  described["groups"] = JsonObject{{group_name(), group}};
  return described;
}

Json Draft::finish() const {
  // An application closes its clients in a `finally` block. If that crashes, it must be in a step.
  JsonArray all_steps = steps;
  for (const Client& client : clients) {
    const auto starts_it = [&](const Json& step) { return is(step, "as", client.name) && !has(step, "retry"); };
    if (client.may_have_failed && std::ranges::any_of(steps, starts_it)) {
      all_steps.push_back(JsonObject{{"close", JsonObject()},
                                     {"by", client.name},
                                     {"if_failed", client.name},
                                     {"may_fail", true},
                                     {"within_ms", troubled_call_limit_ms}});
    }
  }
  JsonObject source{{"harm", "hang"}, {"cluster", description()}};
  for (const auto& [key, list] : {std::pair("faults", &faults), {"steps", &all_steps}, {"checks", &checks}}) {
    if (!list->empty()) {
      source[key] = *list;
    }
  }
  return source;
}

}  // namespace rmqconform::explore
