#pragma once

#include <set>
#include <string>

#include "harness/scenario/scenario.hpp"

namespace rmqconform::explore {

constexpr std::string_view start_may_fail = "start may fail";
constexpr std::string_view close_during_send = "close during a send";
constexpr std::string_view close_before_delivery = "close before a delivery";
constexpr std::string_view close_after_break = "close after a broken connection";
constexpr std::string_view close_after_failure = "close after a failed request";
constexpr std::string_view answer_fails = "an answer to a delivery fails";

// A check that generated scenarios have of their own. It needs all their starts, closes and pauses.
bool is_generated_check(std::string_view name);
// Whether this trigger ends a client's connection, or its stream.
bool breaks_a_connection(std::string_view trigger);

// Whether this trigger is a fault on an ack, a nack or a move to the dead-letter queue.
bool fails_an_answer(std::string_view trigger);

// What a scenario is made of, in words that do not depend on its names and numbers. Two small scenarios with the same
// features most likely show the same bug.
struct Features {
  // If `failed_check` is a step, the later steps never ran, and do not count.
  Features(const Scenario& scenario, const std::vector<std::string>& capabilities, std::string_view failed_check = {});

  std::set<std::string> clients;   // Such as "push" and "producer".
  std::set<std::string> triggers;  // Such as "ack is refused", "restart", "unsubscribe" and "ordered".

  // A producer that never sends runs only the code that every kind of client has.
  bool is_about_any_kind = false;
  bool leaves_leaks_out = false;  // A loop has `known_leaks`.

  // The cluster also refuses requests by itself, such as one with an expired handle.
  void add_refusals(const Records& records);
  // Whether all of `other`'s triggers are here, on a kind of client that both have. A plain refusal stands for any
  // failure of its operation.
  bool has_triggers_of(const Features& other) const;
  std::string in_words() const;
};

}  // namespace rmqconform::explore
