#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <variant>

#include "fakes/account/message_account.hpp"
#include "fakes/account/message_history.hpp"
#include "fakes/cluster/cluster.hpp"
#include "harness/control/journal_reader.hpp"

namespace rmqconform::control {

struct AccountOptions {
  // Slows the cluster rather than miss an exchange, and keeps a second account that a reset does not clear. Otherwise
  // the account works only while the cluster is not busy, and says so if a flood of traffic made it miss some.
  bool whole_run = false;
  bool sends_must_be_stored = false;
};

// A running cluster's message account. A thread of its own reads the journal, so requests never wait for it.
class LiveAccount {
 public:
  LiveAccount(Cluster& cluster, const AccountOptions& options);
  ~LiveAccount();
  LiveAccount(const LiveAccount&) = delete;
  LiveAccount& operator=(const LiveAccount&) = delete;

  struct Snapshot {
    account::Report report;
    bool missed_some = false;
  };
  Snapshot since_reset();
  // Needs `whole_run`. Call it once, at the end, since it counts the exchanges that are still open.
  Snapshot finish();

  // Of the messages with this id or key, from what the journal still has.
  std::vector<account::History> histories(const std::string& wanted);

 private:
  struct Command {
    std::string name;
    Json arguments;
    Json result;
    uint64_t after_seq = 0;
  };
  struct Gap {};
  using Entry = std::variant<Exchange, Command, Gap>;
  struct Account {
    MessageAccount messages;
    bool missed_some = false;
  };

  // These two run between requests.
  void collect();
  Json run_command(std::string_view name, const Json& arguments, const std::function<Json()>& run);

  void follow();
  bool is_far_behind();
  bool feed_one();  // Returns false if nothing was pending.
  void feed(const Entry& entry);
  void catch_up();

  Cluster& cluster_;
  const AccountOptions options_;
  const account::Options account_options_;
  JournalReader reader_;
  std::deque<Command> commands_;  // The latest since the reset, for histories.

  std::mutex pending_mutex_;
  std::deque<Entry> pending_;
  std::condition_variable stop_signal_;
  bool stopping_ = false;

  std::mutex account_mutex_;  // Taken before pending_mutex_.
  Account since_reset_;
  std::optional<Account> whole_run_;
  std::thread follower_;
};

}  // namespace rmqconform::control
