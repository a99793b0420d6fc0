#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/json.hpp"

namespace rmqconform::captures {

// Answers "where did my message go?" in one pass over a capture's exchanges.
class MessageTrail {
 public:
  // `wanted` is a message id, an offset id or a key. A key may be that of several messages.
  explicit MessageTrail(std::string wanted) : wanted_(std::move(wanted)) {}

  // Takes what describe() gave, and says whether that exchange is part of the trail.
  bool add(const Json& fields);

  bool empty() const { return stories_.empty(); }
  // Each message's steps and how they end. Safe for a terminal.
  std::string tell() const;

 private:
  struct Step {
    double time_ms = 0;
    std::string words;
    std::string group;
    std::string ending;  // Where this step leaves the message, for that group.
  };
  struct Story {
    std::string id;
    std::multimap<int64_t, Step> steps;
  };
  using Queue = std::tuple<std::string, std::string, std::string, int64_t>;  // Group, topic, broker and queue.
  struct Pulled {
    size_t story = 0;
    int64_t offset = 0;
    int64_t attempt = 0;
    int64_t delivered_seq = 0;
    bool sent_back = false;
  };

  std::optional<size_t> story_of(const Json& item, const Json& receipt = {});
  void note(size_t story, const Json& fields, std::string words, std::string ending = {});
  void add_sends(const Json& fields);
  void add_deliveries(const Json& fields);
  void add_commit(const Json& fields);
  void add_reference(const Json& fields, const Json& item);

  std::string wanted_;
  std::vector<Story> stories_;
  std::map<std::string, size_t> aliases_;  // The ids and handles by which a message is known.
  std::map<std::string, Pulled> pulled_;   // By group and place in the broker's log, as a send-back names it.
  std::multimap<Queue, const Pulled*> uncommitted_;
  size_t steps_ = 0;
};

}  // namespace rmqconform::captures
