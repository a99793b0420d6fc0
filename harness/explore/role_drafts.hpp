#pragma once

#include <deque>
#include <functional>
#include <set>

#include "harness/explore/draft.hpp"

namespace rmqconform::explore {

// A kind of client in one of its modes.
struct Role {
  ClientKind kind = ClientKind::producer;
  // For a consumer "ordered", "pop", "broadcast", "options" or "trace". For a producer "options", "trace" or
  // "transaction", or what its sends meet: "refused", "unanswered" or "unrouted".
  std::string_view mode;

  bool is_producer() const { return kind == ClientKind::producer; }
};

// One scenario for several roles, each with its own topic and group. A process is costly, so they share one.
class RoleDrafts {
 public:
  // Each role gets `copies` clients.
  RoleDrafts(const Draft& empty, const std::vector<Role>& roles, int64_t copies);

  // Each of these adds steps to the scenario.
  void for_each(const std::function<void(Draft&, const Role&)>& write);
  void add(JsonObject step) { steps_.push_back(std::move(step)); }
  void server(const std::string& command, Json arguments);
  // Makes a loop of the steps that `write` adds, which looks for leaks.
  void measure_rounds(int64_t rounds, const std::function<void()>& write);
  // For rounds that start and close every client. Copies need fewer rounds for as many starts.
  void measure_starts(const std::function<void()>& write) { measure_rounds(9 / copies_, write); }
  // `write` adds only calls, which then run side by side, and beside the steps of `meanwhile`.
  void for_each_at_once(const std::function<void(Draft&, const Role&)>& write,
                        const std::function<void()>& meanwhile = {});

  // Calls may fail from here on.
  void expect_trouble();
  size_t size() const { return roles_.size(); }
  Json finish() const;

  Random& random;
  const std::string server_node;
  std::set<std::string> known_leaks;
  JsonArray checks;

 private:
  int64_t copies_;
  std::vector<Role> roles_;
  std::deque<Draft> drafts_;
  JsonArray steps_;
  int64_t calls_in_background_ = 0;
  bool measures_leaks_ = false;
};

}  // namespace rmqconform::explore
