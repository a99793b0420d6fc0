#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "fakes/model/pops.hpp"
#include "fakes/model/waiters.hpp"

namespace rmqconform::model {

// Long polls that pop any queue of a topic. Those that compete for the same messages wait in one line, so that a send
// costs the same however many consumers a group has.
class PopPolls {
 public:
  using Answer = std::function<void(PopResult)>;

  PopPolls(Pops& pops, Waiters& waiters) : pops_(pops), waiters_(waiters) {}
  PopPolls(const PopPolls&) = delete;
  PopPolls& operator=(const PopPolls&) = delete;

  // Calls `answer` once: now, or else when messages come or the poll time ends, and then returns an id for cancel().
  // Throws Refusal.
  std::optional<Waiters::Id> poll(PopRequest request, Answer answer);
  void cancel(Waiters::Id id);

 private:
  using LineKey = std::tuple<std::string, std::string, std::string>;
  struct Poll {
    PopRequest request;
    Answer answer;
  };
  struct Line {
    std::map<Waiters::Id, Poll> polls;  // Oldest first. Each has a waiter for its timeout alone.
    Waiters::Id watcher = 0;
  };
  using Lines = std::map<LineKey, Line>;

  void serve(const LineKey& key);
  void finish(Waiters::Id id, PopResult result);

  Pops& pops_;
  Waiters& waiters_;
  Lines lines_;
  std::map<Waiters::Id, Lines::iterator> line_of_;
};

}  // namespace rmqconform::model
