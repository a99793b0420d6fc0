#include "harness/control/live_account.hpp"

#include <algorithm>
#include <ctime>

#include "fakes/journal/fields.hpp"

namespace rmqconform::control {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds reading_period{20};
constexpr double busy_share = 0.3;  // Of the time that the cluster's thread works.
// With `whole_run`, the cluster waits while the account works off more than this. It is far less than a journal holds.
constexpr size_t most_pending_entries = 10'000;
constexpr size_t most_pending_bytes = size_t{16} << 20U;
constexpr size_t most_commands_kept = 100'000;

// How much of the time since the last call the calling thread has worked.
class BusyMeter {
 public:
  double share() {
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    const std::chrono::duration<double> worked =
        std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
    const Clock::time_point now = Clock::now();
    return (worked - std::exchange(worked_, worked)) / (now - std::exchange(asked_, now));
  }

 private:
  std::chrono::duration<double> worked_{};
  Clock::time_point asked_ = Clock::now();
};

// A held pull commits when it arrives, which may be long before it ends.
Json commit_in(const Json& open_exchange) {
  JsonObject commit = open_exchange.as_object();
  commit["op"] = "commit";
  commit["outcome"] = "oneway";
  commit["reply_seq"] = member(open_exchange, "seq");
  return commit;
}

}  // namespace

LiveAccount::LiveAccount(Cluster& cluster, const AccountOptions& options)
    : cluster_(cluster),
      options_(options),
      account_options_{.whole = !cluster.is_in_front_of_real_cluster(),
                       .sends_must_be_stored = options.sends_must_be_stored},
      since_reset_{MessageAccount(account_options_)} {
  if (options.whole_run) {
    whole_run_.emplace(Account{MessageAccount(account_options_)});
  }
  cluster.wrap_commands(std::bind_front(&LiveAccount::run_command, this));
  follower_ = std::thread(&LiveAccount::follow, this);
}

LiveAccount::~LiveAccount() {
  {
    const std::lock_guard lock(pending_mutex_);
    stopping_ = true;
  }
  stop_signal_.notify_one();
  follower_.join();
  cluster_.wrap_commands(nullptr);
}

void LiveAccount::collect() {
  JournalReader::News news = reader_.read(cluster_.journal());
  std::erase_if(news.begun,
                [](const Exchange& open) { return open.op != "receive" || open.protocol != wire::Protocol::remoting; });
  const std::lock_guard lock(pending_mutex_);
  if (news.missed_some) {
    pending_.emplace_back(Gap{});
  }
  std::ranges::move(news.ended, std::back_inserter(pending_));
  std::ranges::move(news.begun, std::back_inserter(pending_));
}

Json LiveAccount::run_command(std::string_view name, const Json& arguments, const std::function<Json()>& run) {
  if (name != "inject" && name != "redeliver" && name != "set_offset" && name != "reset") {
    return run();
  }
  const bool starts_afresh = name == "reset" && !options_.whole_run;
  if (!starts_afresh) {
    collect();
  }
  Command command{std::string(name), name == "inject" ? Json() : arguments, run(), reader_.last_seq()};
  if (name == "reset") {
    reader_.start_again(cluster_.journal());
    commands_.clear();
  } else if (commands_.push_back(command); commands_.size() > most_commands_kept) {
    commands_.pop_front();
  }
  const std::lock_guard lock(pending_mutex_);
  if (starts_afresh) {
    pending_.clear();
  }
  pending_.emplace_back(command);
  return std::move(command.result);
}

void LiveAccount::feed(const Entry& entry) {
  const auto* exchange = std::get_if<Exchange>(&entry);
  const auto* command = std::get_if<Command>(&entry);
  Json fields = exchange != nullptr ? describe(*exchange) : Json();
  if (exchange != nullptr && exchange->outcome == Outcome::open) {
    fields = has(fields, "commit_offset") ? commit_in(fields) : Json();
  }
  for (Account* account : {&since_reset_, whole_run_ ? &*whole_run_ : nullptr}) {
    if (account == nullptr) {
      continue;
    }
    if (!fields.is_null()) {
      account->messages.add(fields);
    } else if (command != nullptr) {
      if (command->name == "reset" && account == &since_reset_) {
        *account = {MessageAccount(account_options_)};
      }
      account->messages.add_command(command->name, command->arguments, command->result);
    } else if (exchange == nullptr) {
      account->messages.note_gaps();
      account->missed_some = true;
    }
  }
}

bool LiveAccount::feed_one() {
  const std::lock_guard account_lock(account_mutex_);
  std::unique_lock lock(pending_mutex_);
  if (pending_.empty()) {
    return false;
  }
  const Entry entry = std::move(pending_.front());
  pending_.pop_front();
  lock.unlock();
  feed(entry);
  return true;
}

bool LiveAccount::is_far_behind() {
  const std::lock_guard lock(pending_mutex_);
  size_t bytes = 0;
  for (const Entry& entry : pending_) {
    if (const auto* exchange = std::get_if<Exchange>(&entry)) {
      bytes += exchange->request.size();
      std::ranges::for_each(exchange->replies, [&](const Bytes& reply) { bytes += reply.size(); });
    }
  }
  return pending_.size() > most_pending_entries || bytes > most_pending_bytes;
}

void LiveAccount::follow() {
  BusyMeter meter;
  std::unique_lock lock(pending_mutex_);
  while (!stop_signal_.wait_for(lock, reading_period, [this] { return stopping_; })) {
    const bool is_up_to_date = pending_.empty();
    lock.unlock();
    bool may_work = options_.whole_run;
    cluster_.between_requests([&] {
      // A flood stays in the journal until it is over. If the journal overflows, we read again only when someone asks
      // for the account.
      may_work = may_work || (meter.share() < busy_share && !reader_.is_overtaken(cluster_.journal()));
      if (may_work && (is_up_to_date || options_.whole_run)) {
        collect();
      }
      for (bool more = options_.whole_run && is_far_behind(); more;) {
        more = feed_one();
      }
    });
    const Clock::time_point until = Clock::now() + 4 * reading_period;
    while (may_work && (options_.whole_run || Clock::now() < until) && feed_one()) {
    }
    lock.lock();
  }
}

void LiveAccount::catch_up() {
  cluster_.between_requests([this] { collect(); });
  std::unique_lock lock(pending_mutex_);
  size_t left = pending_.size();
  lock.unlock();
  while (left-- > 0 && feed_one()) {
  }
}

LiveAccount::Snapshot LiveAccount::since_reset() {
  catch_up();
  const std::lock_guard lock(account_mutex_);
  return {since_reset_.messages.report(), since_reset_.missed_some};
}

LiveAccount::Snapshot LiveAccount::finish() {
  catch_up();
  const std::lock_guard lock(account_mutex_);
  Account& account = whole_run_.value();
  for (const Exchange& exchange : cluster_.journal().since(0).exchanges) {
    if (exchange.outcome == Outcome::open) {
      account.messages.add(describe(exchange));
    }
  }
  return {account.messages.report(), account.missed_some};
}

std::vector<account::History> LiveAccount::histories(const std::string& wanted) {
  Journal::Changes all;
  std::deque<Command> commands;
  cluster_.between_requests([&] {
    all = cluster_.journal().since(0);
    commands = commands_;
  });
  const auto end_of = [](const Exchange& exchange) {
    return exchange.reply_seq != 0 ? exchange.reply_seq : UINT64_MAX;
  };
  std::ranges::stable_sort(all.exchanges, {}, end_of);
  account::MessageHistory history(wanted, {.whole = account_options_.whole && all.lost == 0});
  const auto add_commands_before = [&](uint64_t seq) {
    for (; !commands.empty() && commands.front().after_seq < seq; commands.pop_front()) {
      history.add_command(commands.front().name, commands.front().arguments, commands.front().result);
    }
  };
  for (const Exchange& exchange : all.exchanges) {
    add_commands_before(end_of(exchange));
    history.add(describe(exchange));
  }
  add_commands_before(UINT64_MAX);
  return history.histories();
}

}  // namespace rmqconform::control
