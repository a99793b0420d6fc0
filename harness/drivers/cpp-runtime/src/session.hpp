#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "harness.hpp"
#include "workers.hpp"

namespace driver {

// All that the driver holds for one client, from the moment that its start is read.
class Session : public Callbacks, public std::enable_shared_from_this<Session> {
 public:
  Session(Harness& harness, const Json& start);

  // Returns the call's result, or null if the answer comes later. Throws its error.
  Json make_call(const Json& call);
  void run(Job job) { workers_->run(std::move(job)); }
  // Ends the threads, and destroys the client if it was closed, as an application does when it leaves main.
  void leave();

  bool consume(const Describe& describe) override;
  std::string execute() override;
  std::string check(const Describe& describe) override;

 private:
  void start(Json call);
  void forget();
  std::shared_ptr<Client> await_client();
  Json call_client(Client& client, const std::string& name, const Json& call);
  void send_async(Client& client, const Json& call);
  Json drain(Client& client, const Json& call);

  // The first of `outcomes` is the one to take after a fault.
  std::string ask(const char* callback, const Names& outcomes, const Describe& describe = {});
  // Whether `work` ended without an exception. If not, the harness hears of a fault.
  bool run_own_code(const std::function<void()>& work);
  Json remember(std::vector<Received> messages);
  void record(const std::vector<Received>& messages);

  Harness& harness_;
  const std::string name_;
  const std::string kind_;
  const bool is_bulk_;
  const std::shared_ptr<Workers> workers_;
  std::atomic<bool> is_closed_ = false;

  std::mutex mutex_;
  std::condition_variable built_;
  bool is_building_ = true;
  std::shared_ptr<Client> client_;
  Names processed_;
};

}  // namespace driver
