#include <algorithm>

#include "harness/runner/application.hpp"

namespace rmqconform {

void Application::on_callback(const std::shared_ptr<Client>& client, Callback callback) {
  using enum Callback::Kind;
  if (callback.kind == driver_error) {
    trouble_ = trouble_.value_or(
        EarlyEnd{EarlyEnd::Cause::our_fault, "the driver, not the client, failed in a callback: " + callback.message});
    return;
  }
  callback.messages = describe_messages(callback.messages);
  WaitingCallback waiting{client, std::move(callback)};
  JsonArray& messages = waiting.callback.messages;
  if (waiting.callback.kind == consume) {
    for (Json& message : messages) {
      message.get_object()["batch_size"] = messages.size();
      record(*client, EventKind::delivered, message.get_object());
    }
    for (size_t index = 0; index < client->start.listener.size() && follows_listener_rules_; ++index) {
      const ListenerRule& rule = client->start.listener[index];
      const auto matches = [&](const Json& message) { return rule.where.matches(message); };
      if (client->listener_uses[index] < rule.times && std::ranges::any_of(messages, matches)) {
        ++client->listener_uses[index];
        waiting.rule = rule;
        break;
      }
    }
  } else if (waiting.callback.kind == check) {
    waiting.rule.outcome = client->start.check_back;
    if (client->start.check_back_ms > 0) {
      waiting.rule.delay_ms = client->start.check_back_ms;
    }
  } else {
    waiting.rule.outcome = waiting.callback.kind == execute ? client->resolution : "ok";
    waiting.rule.holds = client->callbacks_to_hold > 0 && follows_listener_rules_;
    client->callbacks_to_hold -= waiting.rule.holds ? 1 : 0;
  }
  if (!waiting.rule.holds && !waiting.rule.delay_ms) {
    finish_callback(waiting);
    return;
  }
  waiting.due = waiting.rule.holds
                    ? std::chrono::steady_clock::time_point::max()
                    : std::chrono::steady_clock::now() + std::chrono::milliseconds(*waiting.rule.delay_ms);
  waiting_.push_back(std::move(waiting));
}

// Journalled before the client hears of it, so that its ack or commit comes later in the journal too.
void Application::finish_callback(const WaitingCallback& waiting) {
  const ListenerRule& rule = waiting.rule;
  const Callback& callback = waiting.callback;
  std::string outcome = rule.outcome;
  if (callback.kind == Callback::Kind::consume) {
    int64_t position = 0;
    for (const Json& message : callback.messages) {
      JsonObject fields = message.get_object();
      fields["answer"] = outcome != "partial" ? outcome : position++ < rule.accept ? "ok" : "fail";
      record(*waiting.client, EventKind::processed, std::move(fields));
    }
    if (outcome != "ok" && mutant_strikes(waiting.client->start_step, Mutant::CallFault::accept_all)) {
      outcome = "ok";
    }
  } else if (callback.kind != Callback::Kind::sent) {
    JsonObject fields = callback.messages.empty() ? JsonObject() : callback.messages[0].get_object();
    fields["answer"] = outcome;
    record(*waiting.client, callback.kind == Callback::Kind::execute ? EventKind::execute : EventKind::check,
           std::move(fields));
  }
  waiting.client->driver->answer(callback.id,
                                 {{"outcome", outcome}, {"accept", rule.accept}, {"suspend_ms", rule.suspend_ms}});
}

void Application::answer_due() {
  const std::lock_guard lock(mutex_);
  std::erase_if(waiting_, [&](const WaitingCallback& waiting) {
    const bool is_due = !follows_listener_rules_ || waiting.due <= std::chrono::steady_clock::now();
    if (is_due) {
      finish_callback(waiting);
    }
    return is_due;
  });
}

std::optional<Application::HeldCallback> Application::held_callback(const std::string& client) const {
  const std::lock_guard lock(mutex_);
  for (const WaitingCallback& waiting : waiting_) {
    if (waiting.client->name == client && waiting.rule.holds) {
      return HeldCallback{waiting.callback.id, waiting.callback.messages};
    }
  }
  return std::nullopt;
}

void Application::unblock(const std::string& client) {
  {
    const std::lock_guard lock(mutex_);
    for (WaitingCallback& waiting : waiting_) {
      if (waiting.client->name == client) {
        waiting.due = {};
      }
    }
  }
  answer_due();
}

void Application::stop_listener_rules() {
  {
    const std::lock_guard lock(mutex_);
    follows_listener_rules_ = false;
  }
  answer_due();
}

}  // namespace rmqconform
