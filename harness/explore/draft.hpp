#pragma once

#include <map>
#include <string>
#include <vector>

#include "fakes/journal/event_kinds.hpp"
#include "harness/explore/fault_generator.hpp"

namespace rmqconform::explore {

// One letter, because one client subscribes to each letter of a name, which would hide its other bugs.
constexpr std::string_view lite_topic = "a";

// A rule for scenarios with tracing. A close hands the last traces to another thread, and then unregisters. On loopback
// that may be too quick for the thread, which is the subject of trace/quick-close.
JsonObject slow_unregister();

// A scenario while it is being generated: a cluster, one consumer group, maybe a producer, and the steps so far.
class Draft {
 public:
  struct Client {
    std::string name;  // Also that of its start.
    ClientKind kind = ClientKind::producer;
    bool may_have_failed = false;
    bool is_open = true;
    std::string process;
  };

  Draft(Random& its_random, const std::vector<std::string>& its_capabilities, FaultGenerator& its_faults);

  bool can(std::string_view capability) const;
  // Chooses the cluster's shape, and the consumers' kind and options.
  void choose_setting();
  void use_consumer(ClientKind kind);
  void use_order();
  // Every send is then a transaction.
  void use_transactions();
  void use_small_cache();
  void use_few_threads();
  void use_two_brokers(bool wants_own_proxies);
  // For a draft that shares its scenario with others. Call it first.
  void add_to_names(const std::string& suffix);
  std::vector<ClientKind> consumer_kinds() const;

  // Each returns the client's place in `clients`.
  size_t start_consumer(JsonObject more = {});
  size_t start_producer(JsonObject more = {});
  // Adds a call that the client makes if its start succeeded.
  JsonObject& call(size_t client, JsonObject step);
  void close(size_t client, JsonObject more = {});
  void close_all();
  void server(const std::string& command, Json arguments = JsonObject());
  void inject(int64_t count = 1);
  void inject_tagged(std::string_view tag, int64_t count = 1);
  void inject_into_every_queue();
  // With a message of its own. Returns the step.
  JsonObject& send(size_t producer, const std::string& mode = "sync");
  // Each way in which this producer can send: a mode, and what chooses the queue.
  struct SendWay {
    std::string mode;
    JsonObject routing;
  };
  std::vector<SendWay> send_ways() const;
  JsonObject& send(size_t producer, const SendWay& way);
  // What the application of a consumer with no listener does: one poll, and then an ack or a commit.
  void poll(size_t consumer);
  // Lets the consumers work until the first of them has got a message, or for a moment.
  void let_consumers_work();
  // Returns a rule for `operation`, or else for one that this scenario's clients use.
  JsonObject choose_fault(const std::vector<std::string>& kinds = {}, const std::string& operation = "");
  void settle();

  std::vector<std::string> operations() const;
  std::vector<size_t> open_clients(bool producers) const;
  std::string some_node();
  std::string group_name() const { return "Billing" + suffix_; }
  JsonObject description() const;
  Json finish() const;

  Random& random;
  const bool is_grpc;
  std::vector<std::string> brokers = {"broker-a"};
  std::string topic = "Orders";
  std::map<std::string, int64_t> queues = {{"Orders", 2}};  // By topic.
  JsonObject cluster;
  JsonObject group;
  JsonObject topic_settings;
  ClientKind consumer_kind = ClientKind::push;
  JsonObject consumer_options;
  JsonObject producer_options;
  JsonArray listener;
  bool is_ordered = false;
  bool has_transactions = false;
  bool has_trouble = false;  // From here on, a call may fail or take long.
  std::vector<Client> clients;
  JsonArray faults;
  JsonArray steps;
  JsonArray checks;
  int64_t messages = 0;

 private:
  size_t start(ClientKind kind, JsonObject step, const JsonObject& options);
  JsonObject next_message();

  const std::vector<std::string>& capabilities_;
  FaultGenerator& fault_generator_;
  std::string suffix_;
  int64_t rules_ = 0;
};

}  // namespace rmqconform::explore
