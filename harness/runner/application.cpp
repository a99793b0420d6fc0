#include "harness/runner/application.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/wire/status.hpp"
#include "harness/checks/evidence.hpp"

namespace rmqconform {
namespace {

using SteadyClock = std::chrono::steady_clock;

// A driver's messages in the fields that the wire's have.
JsonArray described(const JsonArray& messages) {
  JsonArray all;
  for (const Json& message : messages) {
    JsonObject fields = message.is_object() ? message.get_object() : JsonObject();
    describe_body(fields, from_base64(text(message, "body_base64")).value_or(""));
    fields.erase("body_base64");
    all.push_back(std::move(fields));
  }
  return all;
}

void add_receipts(JsonObject& result, const JsonArray& receipts) {
  JsonArray named;
  for (const Json& receipt : receipts) {
    JsonObject fields = receipt.is_object() ? receipt.get_object() : JsonObject();
    if (const wire::Status* status = wire::find_status(text(receipt, "status", "OK"))) {
      fields["status"] = status->name;
    }
    named.push_back(std::move(fields));
  }
  if (!named.empty()) {
    for (const auto& field : named.front().get_object()) {
      result[field.key()] = field.value();
    }
  }
  result["receipts"] = std::move(named);
}

}  // namespace

int64_t Application::record(const Client& client, std::string_view event, JsonObject fields) {
  if (shut_down_) {
    return 0;
  }
  fields["event"] = event;
  fields["client"] = client.start.client;
  fields["kind"] = client.start.kind;
  fields["group"] = member(client.start.source, "group");
  return static_cast<int64_t>(cluster_->journal().add(std::move(fields), cluster_->now_us()));
}

void Application::note(JsonObject event) {
  cluster_->journal().add(std::move(event), cluster_->now_us());
}

std::shared_ptr<Application::Client> Application::add_client(const Step& start) {
  auto client =
      std::make_shared<Client>(Client{.start = start, .listener_uses = std::vector<int64_t>(start.listener.size())});
  client->handle = driver_.add_client([self = shared_from_this(), client](const Json& callback) {
    const std::lock_guard lock(self->mutex_);
    self->on_callback(client, callback);
  });
  started_.push_back(client);
  return client;
}

int64_t Application::call(const Step& step, JsonObject arguments, JsonObject facts) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Client>& client = by_name_[step.client];
  if (step.verb == "start") {
    client = add_client(step);
  } else if (!client) {
    throw std::runtime_error("step \"" + step.name + "\" calls a client whose start was skipped");
  }
  client->closed = client->closed || step.verb == "close";
  client->resolution = text(step.source, "resolve", step.verb == "send" ? "commit" : client->resolution);

  facts["step"] = step.name;
  facts["call"] = step.verb;
  if (const Json* messages = arguments.if_contains(step.verb == "request" ? "message" : "messages")) {
    facts["sent"] = described(as_list(*messages));
    facts["mode"] = text(step.source, "mode", "sync");
  }
  const int64_t call_seq = record(*client, "call", facts);
  facts["call_seq"] = call_seq;
  arguments["call"] = step.verb;
  arguments["client"] = client->handle;
  driver_.call(std::move(arguments),
               [self = shared_from_this(), client, facts, start = SteadyClock::now()](const Json& answer) {
                 JsonObject timed = facts;
                 timed["latency_ms"] = std::chrono::duration<double, std::milli>(SteadyClock::now() - start).count();
                 const std::lock_guard answer_lock(self->mutex_);
                 self->on_answer(*client, std::move(timed), answer);
               });
  return call_seq;
}

void Application::on_answer(const Client& client, JsonObject facts, const Json& answer) {
  const Json& result = member(answer, "result");
  const Json& error = member(answer, "error");
  if (!answered_calls_.insert(facts.at("call_seq").as_int64()).second && !is(facts, "mode", "async")) {
    facts["error"] = "it answered one call twice";
    record(client, "driver_error", std::move(facts));
    return;
  }
  if (result.is_object() == error.is_object()) {
    const bool unsupported = has(answer, "unsupported");
    facts["error"] =
        text(answer, unsupported ? "unsupported" : "driver_error", "it gave neither a result nor an error");
    record(client, unsupported ? "unsupported" : "driver_error", std::move(facts));
    return;
  }
  facts["ok"] = result.is_object();
  if (error.is_object()) {
    facts["error"] = text(error, "message");
    facts["error_type"] = member(error, "type");
    facts["error_code"] = member(error, "code");
  }
  for (const char* key : {"message_id", "queues"}) {
    if (has(result, key)) {
      facts[key] = member(result, key);
    }
  }
  if (has(result, "receipts")) {
    add_receipts(facts, items(result, "receipts"));
  }
  if (has(result, "messages")) {
    JsonArray messages = described(items(result, "messages"));
    for (size_t index = 0; facts.at("call") == "receive" && index < messages.size(); ++index) {
      record(client, "delivered", messages[index].get_object());
    }
    facts["messages"] = std::move(messages);
  }
  record(client, "result", std::move(facts));
}

void Application::on_callback(const std::shared_ptr<Client>& client, const Json& callback) {
  const std::string kind = text(callback, "callback");
  WaitingListener listener{client, integer(callback, "id"), JsonObject(), described(items(callback, "messages"))};
  if (kind != "consume") {
    JsonObject fields = listener.messages.empty() ? JsonObject() : listener.messages[0].get_object();
    const std::string outcome =
        kind == "execute" ? client->resolution : text(client->start.source, "check_back", "commit");
    fields["answer"] = outcome;
    record(*client, kind == "execute" ? "execute" : "check", std::move(fields));
    driver_.answer(listener.callback, {{"outcome", outcome}});
    return;
  }

  for (Json& message : listener.messages) {
    message.get_object()["batch_size"] = listener.messages.size();
    record(*client, "delivered", message.get_object());
  }
  for (size_t index = 0; index < client->start.listener.size() && !shut_down_; ++index) {
    const ListenerRule& rule = client->start.listener[index];
    const auto matches = [&](const Json& message) { return rule.where.matches(message); };
    if (client->listener_uses[index] < integer(rule.source, "times", INT64_MAX) &&
        std::ranges::any_of(listener.messages, matches)) {
      ++client->listener_uses[index];
      listener.rule = rule.source;
      break;
    }
  }
  if (flag(listener.rule, "hold") || has(listener.rule, "delay_ms")) {
    listener.due = flag(listener.rule, "hold")
                       ? SteadyClock::time_point::max()
                       : SteadyClock::now() + std::chrono::milliseconds(integer(listener.rule, "delay_ms"));
    waiting_.push_back(std::move(listener));
  } else {
    finish_listening(listener);
  }
}

// Journalled before the client hears of it, so that its ack or commit comes later in the journal too.
void Application::finish_listening(const WaitingListener& listener) {
  const std::string outcome = text(listener.rule, "do", "ok");
  const int64_t accepted = integer(listener.rule, "accept", 1);
  int64_t position = 0;
  for (const Json& message : listener.messages) {
    JsonObject fields = message.get_object();
    fields["answer"] = outcome;
    if (outcome == "partial") {
      fields["answer"] = position++ < accepted ? "ok" : "fail";
    }
    record(*listener.client, "processed", std::move(fields));
  }
  driver_.answer(
      listener.callback,
      {{"outcome", outcome}, {"accept", accepted}, {"suspend_ms", integer(listener.rule, "suspend_ms", 1000)}});
}

void Application::answer_due() {
  const std::lock_guard lock(mutex_);
  std::erase_if(waiting_, [&](const WaitingListener& listener) {
    const bool is_due = shut_down_ || listener.due <= SteadyClock::now();
    if (is_due) {
      finish_listening(listener);
    }
    return is_due;
  });
}

void Application::unblock(const std::string& client) {
  {
    const std::lock_guard lock(mutex_);
    for (WaitingListener& listener : waiting_) {
      if (listener.client->start.client == client) {
        listener.due = {};
      }
    }
  }
  answer_due();
}

void Application::shut_down() {
  std::unique_lock lock(mutex_);
  shut_down_ = true;
  for (const auto& client : started_) {
    if (!std::exchange(client->closed, true)) {
      ++closing_;
      driver_.call({{"call", "close"}, {"client", client->handle}}, [self = shared_from_this()](const Json&) {
        const std::lock_guard closed_lock(self->mutex_);
        --self->closing_;
      });
    }
  }
  lock.unlock();
  answer_due();
}

bool Application::all_closed() const {
  const std::lock_guard lock(mutex_);
  return closing_ <= 0;
}

}  // namespace rmqconform
