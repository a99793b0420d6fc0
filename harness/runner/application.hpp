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
#include "harness/scenario/step.hpp"

namespace rmqconform {

// Plays the application of one scenario: calls its clients through the driver, answers their callbacks, and journals
// all of it. The driver's handlers keep it alive, and with it the cluster, whose ports closed clients may still dial.
class Application : public std::enable_shared_from_this<Application> {
 public:
  Application(std::shared_ptr<Cluster> cluster, Driver& driver) : cluster_(std::move(cluster)), driver_(driver) {}

  // Returns the `call_seq` of the call's result events. `facts` are added to its events.
  int64_t call(const Step& step, JsonObject arguments, JsonObject facts = {});
  void note(JsonObject event);

  // Lets listeners return whose delay is over, or that a client holds.
  void answer_due();
  void unblock(const std::string& client);

  // Closes the clients without waiting. Nothing after this is journalled.
  void shut_down();
  bool all_closed() const;

 private:
  struct Client {
    Step start;
    std::string handle;
    std::vector<int64_t> listener_uses;
    std::string resolution = "commit";
    bool closed = false;
  };
  struct WaitingListener {
    std::shared_ptr<Client> client;
    int64_t callback = 0;
    Json rule;
    JsonArray messages;
    std::chrono::steady_clock::time_point due;
  };

  std::shared_ptr<Client> add_client(const Step& start);
  void on_answer(const Client& client, JsonObject facts, const Json& answer);
  void on_callback(const std::shared_ptr<Client>& client, const Json& callback);
  void finish_listening(const WaitingListener& listener);
  int64_t record(const Client& client, std::string_view event, JsonObject fields);

  std::shared_ptr<Cluster> cluster_;
  Driver& driver_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Client>> started_;
  std::map<std::string, std::shared_ptr<Client>> by_name_;
  std::vector<WaitingListener> waiting_;
  std::set<int64_t> answered_calls_;
  int closing_ = 0;
  bool shut_down_ = false;
};

}  // namespace rmqconform
