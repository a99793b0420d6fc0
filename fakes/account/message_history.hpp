#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fakes/account/fate.hpp"
#include "fakes/account/message_account.hpp"

namespace rmqconform::account {

struct ExchangeView;
struct MessageView;

struct Step {
  uint64_t seq = 0;  // Of its exchange.
  double time_ms = 0;
  std::string text;
};

struct History {
  std::string message_id;
  std::vector<Step> steps;
  std::vector<Fate> fates;  // The one at the broker, if the traffic shows it, and then one for each group.
};

// Answers "where did my message go?" in one pass over the traffic, by the rules of the message account.
class MessageHistory {
 public:
  static constexpr size_t most_messages = 1000;

  // `wanted` is a message id, an offset id or a key. A key may be that of several messages.
  explicit MessageHistory(std::string wanted, Options options = {});
  ~MessageHistory();

  // Says whether the exchange is part of a history. These three take what MessageAccount's do.
  bool add(const Json& fields);
  void add_command(std::string_view name, const Json& arguments, const Json& result);
  void note_gaps();

  struct Carried {
    size_t history = 0;
    size_t index = 0;  // In the exchange's `messages`.
  };
  // The followed messages that the last exchange had in full.
  const std::vector<Carried>& carried() const { return carried_; }

  std::vector<History> histories() const;
  bool left_some_out() const { return left_some_out_; }

 private:
  struct Followed {
    std::string id;
    std::multimap<uint64_t, Step> steps;
    std::set<std::string> receivers;
  };
  // A followed message's place in a queue, and the groups whose commits have passed it.
  struct Copy {
    size_t history = 0;
    int64_t offset = 0;
    std::set<std::string, std::less<>> passed_by;
  };

  std::optional<size_t> identify(const ExchangeView& exchange, const MessageView& message);
  void note(size_t history, const ExchangeView& exchange, std::string text);
  void note_message(size_t history, const ExchangeView& exchange, const MessageView& message);
  void note_commit(const ExchangeView& exchange);
  Copy& copy_at(size_t history, const ExchangeView& exchange, const Json& place, int64_t offset);

  std::string wanted_;
  std::unique_ptr<Tracker> tracker_;
  std::vector<Followed> followed_;
  std::map<uint64_t, size_t> aliases_;    // By the hashes of the ids and handles that name a message.
  std::set<uint64_t> failed_contents_;    // A later send with one of these may be a resend.
  std::multimap<uint64_t, Copy> copies_;  // By queue.
  std::vector<Carried> carried_;
  bool took_part_ = false;
  bool left_some_out_ = false;
};

// `message_id`, `steps` and `fates`.
Json to_json(const History& history);

}  // namespace rmqconform::account
