// The application's calls. application_callbacks.cpp answers its clients' callbacks.
#include "harness/runner/application.hpp"

#include <fmt/format.h>
#include "fakes/net/port.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/wire/status.hpp"

namespace rmqconform {
namespace {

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

JsonArray describe_messages(const JsonArray& messages) {
  JsonArray all;
  for (const Json& message : messages) {
    JsonObject fields = message.is_object() ? message.get_object() : JsonObject();
    describe_body(fields, from_base64(text(message, "body_base64")).value_or(""));
    fields.erase("body_base64");
    all.push_back(std::move(fields));
  }
  return all;
}

Application::Application(std::shared_ptr<Cluster> cluster, const Mutant* mutant)
    : cluster_(std::move(cluster)), mutant_(mutant != nullptr ? std::optional(*mutant) : std::nullopt) {}

int64_t Application::record(const Client& client, EventKind event, JsonObject fields) {
  if (shut_down_) {
    return 0;
  }
  fields["event"] = event_kinds.of(event);
  fields["client"] = client.name;
  fields["kind"] = client_kinds.of(client.kind);
  fields["group"] = client.start.group;
  return note(std::move(fields));
}

int64_t Application::note(JsonObject event) {
  return static_cast<int64_t>(cluster_->journal().add(std::move(event), cluster_->now_us()));
}

std::shared_ptr<Application::Client> Application::add_client(const Step& step, Driver& driver) {
  const StartClient& start = *step.get<StartClient>();
  auto client = std::make_shared<Client>(Client{step.client, step.name, step.kind, start, &driver});
  client->listener_uses.resize(start.listener.size());
  client->handle = driver.add_client([self = shared_from_this(), client](const Callback& callback) {
    const std::lock_guard lock(self->mutex_);
    self->on_callback(client, callback);
  });
  started_.push_back(client);
  return client;
}

bool Application::mutant_strikes(const std::string& step, Mutant::CallFault fault) {
  const bool strikes = mutant_ && mutant_->step == step && mutant_->fault == fault;
  mutant_acted_ = mutant_acted_ || strikes;
  return strikes;
}

int64_t Application::call(const Step& step, Driver& driver, Call call) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Client>& client = by_name_[step.client];
  if (step.call == ApiCall::start) {
    client = add_client(step, driver);
  } else if (!client || client->driver != &driver) {
    throw std::runtime_error("step \"" + step.name +
                             "\" calls a client that was not started, or whose process has ended");
  }
  call.facts["step"] = step.name;
  call.facts["call"] = api_calls.of(*step.call);
  if (const auto* send = step.get<SendMessages>()) {
    client->resolution = send->resolution;
    client->callbacks_to_hold += send->holds_callback ? 1 : 0;
    call.facts["sent"] =
        describe_messages(as_list(call.arguments[step.call == ApiCall::request ? "message" : "messages"]));
    call.facts["mode"] = send_modes.of(send->mode);
  }
  const int64_t call_seq = record(*client, EventKind::call, call.facts);
  call.facts["call_seq"] = call_seq;
  if (mutant_strikes(step.name, Mutant::CallFault::skip)) {
    on_answer(*client, *step.call, call.facts, {}, {});
    return call_seq;
  }
  if (mutant_strikes(step.name, Mutant::CallFault::crash)) {
    driver.kill();
  }
  if (step.call == ApiCall::send) {
    client->open_sends.insert(call_seq);
  }
  client->is_closed = client->is_closed || step.call == ApiCall::close;
  const int answers = mutant_strikes(step.name, Mutant::CallFault::answer_twice) ? 2 : 1;
  auto handler = [self = shared_from_this(), client, kind = *step.call, facts = std::move(call.facts), answers,
                  bulk_arguments = step.call == ApiCall::send_many ? call.arguments : JsonObject(),
                  start = std::chrono::steady_clock::now()](const CallAnswer& answer) {
    JsonObject timed = facts;
    timed["latency_ms"] = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    const std::lock_guard answer_lock(self->mutex_);
    for (int count = 0; count < answers; ++count) {
      self->on_answer(*client, kind, timed, bulk_arguments, answer);
    }
    client->open_sends.erase(integer(facts, "call_seq"));
    self->close_if_due(*client);
  };
  call.arguments["call"] = api_calls.of(*step.call);
  call.arguments["client"] = client->handle;
  if (call.inside) {
    call.arguments["inside"] = *call.inside;
  }
  driver.call(std::move(call.arguments), std::move(handler));
  return call_seq;
}

void Application::on_answer(Client& client, ApiCall call, JsonObject facts, const JsonObject& arguments,
                            const CallAnswer& answer) {
  using enum CallAnswer::Kind;
  const bool is_repeated = !answered_calls_.insert(integer(facts, "call_seq")).second && !is(facts, "mode", "async");
  if (is_repeated || answer.kind == driver_error) {
    trouble_ = trouble_.value_or(
        EarlyEnd{EarlyEnd::Cause::our_fault,
                 fmt::format("the driver, not the client, failed in step \"{}\": {}", text(facts, "step"),
                             is_repeated ? "it answered one call twice" : answer.message)});
    return;
  }
  if (answer.kind == unsupported) {
    trouble_ = trouble_.value_or(EarlyEnd{EarlyEnd::Cause::unsupported, answer.message});
    return;
  }
  facts["ok"] = answer.kind == result;
  if (answer.kind == error) {
    client.failed_to_start = client.failed_to_start || call == ApiCall::start;
    facts.insert({{"error", answer.message}, {"error_type", answer.error_type}, {"error_code", answer.error_code}});
  }
  for (const char* key : {"message_id", "queues"}) {
    if (const Json* value = answer.result.if_contains(key); value != nullptr && !value->is_null()) {
      facts[key] = *value;
    }
  }
  if (const Json* receipts = answer.result.if_contains("receipts"); receipts != nullptr && receipts->is_array()) {
    add_receipts(facts, receipts->get_array());
  }
  if (const Json* received = answer.result.if_contains("messages"); received != nullptr && received->is_array()) {
    JsonArray messages = describe_messages(received->get_array());
    for (size_t index = 0; call == ApiCall::receive && index < messages.size(); ++index) {
      record(client, EventKind::delivered, messages[index].get_object());
    }
    facts["messages"] = std::move(messages);
  }
  if (answer.kind == result && (call == ApiCall::send_many || call == ApiCall::drain)) {
    add_bulk_result(client, arguments, answer.result, facts);
  }
  record(client, EventKind::result, std::move(facts));
}

void Application::add_bulk_result(const Client& client, const JsonObject& arguments, const JsonObject& result,
                                  JsonObject& facts) {
  const Json reported = result;
  for (const Json& body : items(reported, "bodies")) {
    bulk_.processed_by_group[client.start.group].emplace_back(as_text(body));
  }
  if (arguments.empty()) {
    return;
  }
  std::set<int64_t> failed;
  for (const Json& failure : items(reported, "failed")) {
    failed.insert(integer(failure, "index"));
    facts.emplace("error", text(failure, "error", text(failure, "status")));
  }
  facts["failed"] = failed.size();
  facts["ok"] = failed.empty();
  facts["repeated"] = items(reported, "repeated").size();
  const Json asked = arguments;
  std::vector<std::string>& sent = bulk_.sent_by_topic[text(member(asked, "message"), "topic")];
  for (int64_t index = 0; index < integer(asked, "count"); ++index) {
    if (!failed.contains(index)) {
      sent.push_back(text(asked, "prefix") + std::to_string(index));
    }
  }
}

void Application::forget_closed_clients() {
  const std::lock_guard lock(mutex_);
  std::erase_if(started_, [&](const std::shared_ptr<Client>& client) {
    const bool is_over = client->is_closed || client->failed_to_start;
    if (is_over) {
      client->driver->call({{"call", "forget"}, {"client", client->handle}}, [](const CallAnswer&) {});
    }
    return is_over;
  });
}

bool Application::has_open_clients() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(started_,
                             [](const auto& client) { return !client->is_closed && !client->failed_to_start; });
}

void Application::abandon(const Driver& driver) {
  const std::lock_guard lock(mutex_);
  std::erase_if(started_, [&](const std::shared_ptr<Client>& client) { return client->driver == &driver; });
  std::erase_if(waiting_, [&](const WaitingCallback& waiting) { return waiting.client->driver == &driver; });
}

std::optional<EarlyEnd> Application::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

bool Application::mutant_acted() const {
  const std::lock_guard lock(mutex_);
  return mutant_acted_;
}

void Application::read_bulk_totals(const std::function<void(const BulkTotals&)>& read) const {
  const std::lock_guard lock(mutex_);
  read(bulk_);
}

// A close during a send can deadlock a client's whole process, and with it the other scenarios there.
void Application::close_if_due(Client& client) {
  if (client.open_sends.empty() && std::exchange(client.awaits_close, false)) {
    client.driver->call({{"call", "close"}, {"client", client.handle}}, [self = shared_from_this()](const CallAnswer&) {
      const std::lock_guard lock(self->mutex_);
      --self->closing_;
    });
  }
}

void Application::shut_down() {
  {
    const std::lock_guard lock(mutex_);
    shut_down_ = true;
    for (const auto& client : started_) {
      if (!std::exchange(client->is_closed, true)) {
        ++closing_;
        client->awaits_close = true;
        close_if_due(*client);
      }
    }
  }
  stop_listener_rules();
}

void Application::release_cluster() {
  std::set<std::string> used;
  for (const Event& event : cluster_->journal().since(0).events) {
    used.insert(text(event.fields, "node"));
  }
  const Json nodes = cluster_->command("nodes");
  cluster_.reset();
  for (const Json& node : as_list(nodes)) {
    if (used.contains(text(node, "name"))) {
      held_ports_.push_back(net::hold_port(Address::parse(text(node, "bound")).value_or(Address())));
    }
  }
}

bool Application::all_closed() const {
  const std::lock_guard lock(mutex_);
  return closing_ <= 0;
}

}  // namespace rmqconform
