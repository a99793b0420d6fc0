#pragma once

#include <memory>
#include <vector>

#include "base/json.hpp"
#include "fakes/account/account_report.hpp"

namespace rmqconform::account {

struct Options {
  // The traffic is all that a cluster has seen since it was empty, with the replies that faults withheld. That is true
  // of the fake, and false of a capture or of a real cluster behind --upstream.
  bool whole = true;
  // In whole traffic, a message that was never stored fails.
  bool sends_must_be_stored = false;
};

class Tracker;

// Follows each message from its send to each group's ack or commit, in bounded memory.
class MessageAccount {
 public:
  explicit MessageAccount(Options options = {});
  MessageAccount(MessageAccount&&) noexcept;
  MessageAccount& operator=(MessageAccount&&) noexcept;
  ~MessageAccount();

  // Takes what describe() gave, once for each exchange. An exchange that ended before another began must come first.
  // So the order of `seq` will do, and so will that of `reply_seq` with the open exchanges last.
  void add(const Json& exchange);
  // Takes a cluster command that succeeded, at its place among the exchanges. It reads `inject`, `redeliver`,
  // `set_offset` and `reset`, and ignores the others.
  void add_command(std::string_view name, const Json& arguments, const Json& result);
  // Says that exchanges may be missing from the middle of a connection. Call it at any time before report(). A capture
  // that only begins late, or shows only some hosts, has no gaps.
  void note_gaps();

  // These may be called at any time, and more than once.
  Report report() const;
  std::vector<QueueProgress> queues() const;

 private:
  std::unique_ptr<Tracker> tracker_;
};

}  // namespace rmqconform::account

namespace rmqconform {
using account::MessageAccount;
}  // namespace rmqconform
