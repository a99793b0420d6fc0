#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "fakes/cluster/cluster.hpp"
#include "harness/clients/driver.hpp"
#include "harness/scenario/scenario.hpp"

namespace rmqconform {

// Plays the application of one scenario: calls its clients through their drivers, answers their callbacks, and journals
// all of it. The drivers' handlers keep it alive, and with it the cluster, to which closed clients may still connect.
class Application : public std::enable_shared_from_this<Application> {
 public:
  struct Call {
    JsonObject arguments;
    JsonObject facts;               // Added to its events.
    std::optional<int64_t> inside;  // A held callback.
  };
  // A callback that waits for `unblock`.
  struct HeldCallback {
    int64_t id = 0;
    JsonArray messages;
  };
  // What the bulk calls reported.
  struct BulkTotals {
    std::map<std::string, std::vector<std::string>> sent_by_topic;  // The bodies whose sends succeeded.
    std::map<std::string, std::vector<std::string>> processed_by_group;
  };

  // `mutant` may be null.
  Application(std::shared_ptr<Cluster> cluster, const Mutant* mutant);

  // Returns the `call_seq` of the call's result events. `driver` must outlive the next call or shut_down().
  int64_t call(const Step& step, Driver& driver, Call call);
  int64_t note(JsonObject event);

  // Lets listeners return whose delay is over.
  void answer_due();
  std::optional<HeldCallback> held_callback(const std::string& client) const;
  void unblock(const std::string& client);
  // Lets every callback return. From now on listeners accept everything.
  void stop_listener_rules();
  // Lets the drivers drop the clients that have closed or never started.
  void forget_closed_clients();
  bool has_open_clients() const;
  // The clients of this driver will never answer again.
  void abandon(const Driver& driver);

  // The first thing that a driver could not do, or did wrong itself.
  std::optional<EarlyEnd> trouble() const;
  bool mutant_acted() const;
  // Calls `read` while no answer can change them.
  void read_bulk_totals(const std::function<void(const BulkTotals&)>& read) const;

  // Closes each client once its sends have ended, without waiting. Nothing after this is journalled.
  void shut_down();
  bool all_closed() const;
  // After shut_down(). Ends the cluster, and keeps only the ports that were in use.
  void release_cluster();

 private:
  struct Client {
    std::string name;
    std::string start_step;
    ClientKind kind = ClientKind::producer;
    StartClient start;
    Driver* driver = nullptr;
    std::string handle;
    std::vector<int64_t> listener_uses;
    std::string resolution = "commit";
    int64_t callbacks_to_hold = 0;
    std::set<int64_t> open_sends;
    bool awaits_close = false;
    bool is_closed = false;
    bool failed_to_start = false;
  };
  struct WaitingCallback {
    std::shared_ptr<Client> client;
    Callback callback;
    ListenerRule rule;
    std::chrono::steady_clock::time_point due;
  };

  std::shared_ptr<Client> add_client(const Step& step, Driver& driver);
  bool mutant_strikes(const std::string& step, Mutant::CallFault fault);
  void on_answer(Client& client, ApiCall call, JsonObject facts, const JsonObject& arguments, const CallAnswer& answer);
  void close_if_due(Client& client);
  void add_bulk_result(const Client& client, const JsonObject& arguments, const JsonObject& result, JsonObject& facts);
  void on_callback(const std::shared_ptr<Client>& client, Callback callback);
  void finish_callback(const WaitingCallback& waiting);
  int64_t record(const Client& client, EventKind event, JsonObject fields);

  std::shared_ptr<Cluster> cluster_;
  std::vector<std::shared_ptr<void>> held_ports_;
  std::optional<Mutant> mutant_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Client>> started_;
  std::map<std::string, std::shared_ptr<Client>> by_name_;
  std::vector<WaitingCallback> waiting_;
  std::set<int64_t> answered_calls_;
  std::optional<EarlyEnd> trouble_;
  BulkTotals bulk_;
  int closing_ = 0;
  bool mutant_acted_ = false;
  bool follows_listener_rules_ = true;
  bool shut_down_ = false;
};

// A driver's messages in the fields that the wire's have.
JsonArray describe_messages(const JsonArray& messages);

}  // namespace rmqconform
