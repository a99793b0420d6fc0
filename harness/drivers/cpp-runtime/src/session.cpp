#include "session.hpp"

#include <algorithm>

#include "bulk.hpp"

namespace driver {

Session::Session(Harness& harness, const Json& start)
    : harness_(harness),
      name_(start.at("client")),
      kind_(start.at("kind")),
      is_bulk_(kind_ != "producer" && start.at("options").value("bulk", false)),
      workers_(std::make_shared<Workers>(harness.connection())) {}

Json Session::make_call(const Json& call) {
  const std::string name = call.at("call");
  if (name == "start") {
    start(call);
  } else if (name == "forget") {
    forget();
  } else if (const std::shared_ptr<Client> client = await_client()) {
    return call_client(*client, name, call);
  } else if (name != "close") {
    throw Unsupported("a call after a start that gave no client");
  }
  return Json::object();
}

void Session::start(Json call) {
  const auto publish = [&](const std::shared_ptr<Client>& client) {
    const std::scoped_lock lock(mutex_);
    client_ = client;
    is_building_ = false;
    built_.notify_all();
  };
  std::shared_ptr<Client> client;
  try {
    const auto build = harness_.driver().kinds.find(kind_);
    if (build == harness_.driver().kinds.end()) {
      throw Unsupported("the kind " + kind_);
    }
    if (is_bulk_) {
      call.at("options").erase("bulk");
    }
    client = build->second(call, shared_from_this());
  } catch (...) {
    publish(nullptr);
    workers_->retire();
    throw;
  }
  publish(client);
  client->start();
}

std::shared_ptr<Client> Session::await_client() {
  std::unique_lock lock(mutex_);
  built_.wait(lock, [&] { return !is_building_; });
  return client_;
}

// The session is emptied, because a client that leaks its listener keeps the session too.
void Session::forget() {
  workers_->retire();
  harness_.forget_messages(name_);
  // The client's destructor may wait for a listener, so it runs after the lock is released.
  const std::shared_ptr<Client> client = await_client();
  const std::scoped_lock lock(mutex_);
  client_ = nullptr;
  processed_ = {};
}

void Session::leave() {
  workers_->retire();
  if (is_closed_) {
    forget();
  }
}

Json Session::call_client(Client& client, const std::string& name, const Json& call) {
  const auto invisible = [&] { return Milliseconds(call.at("invisible_ms").get<int64_t>()); };
  if (name == "send" && call.at("mode") == "async") {
    send_async(client, call);
    return nullptr;
  }
  if (name == "send") {
    return client.send(call);
  }
  if (name == "recall") {
    return client.recall(call);
  }
  if (name == "receive") {
    return {{"messages", remember(client.receive(call.at("max"), invisible()))}};
  }
  if (name == "send_many") {
    return send_many(harness_, client, call);
  }
  if (name == "drain") {
    return drain(client, call);
  }
  if (name == "close") {
    workers_->retire();
    client.close();
    is_closed_ = true;
  } else if (name == "ack") {
    client.ack(harness_.referenced(call.at("ref")));
  } else if (name == "change_invisible") {
    client.change_invisible(harness_.referenced(call.at("ref")), invisible());
  } else if (name == "subscribe") {
    client.subscribe(call);
  } else if (name == "unsubscribe") {
    client.unsubscribe(call.at("topic"));
  } else {
    throw Unsupported(name);
  }
  return Json::object();
}

void Session::send_async(Client& client, const Json& call) {
  client.send_async(call, [self = shared_from_this(), id = call.at("id"),
                           asks = call.value("ask", false)](const std::function<Json()>& result) {
    if (asks) {
      self->ask("sent", {"ok"});
    }
    self->harness_.connection().write(self->harness_.answer(id, result));
  });
}

Json Session::drain(Client& client, const Json& call) {
  if (!is_bulk_) {
    throw Fault("drain needs a consumer that started with the option bulk");
  }
  const auto process = [&](const std::vector<Received>& messages) { record(messages); };
  const int errors = kind_ == "push" ? 0 : receive_and_ack(harness_, client, call, process);
  const std::scoped_lock lock(mutex_);
  return {{"bodies", std::exchange(processed_, {})}, {"errors", errors}};
}

bool Session::consume(const Describe& describe) {
  if (is_bulk_) {
    return run_own_code([&] { record(describe()); });
  }
  // No C++ listener can suspend or accept a part, so those outcomes fail the messages.
  const std::string outcome = ask("consume", {"fail", "ok", "throw", "suspend", "partial"}, describe);
  if (outcome == "throw") {
    throw std::runtime_error("the scenario told the listener to throw");
  }
  return outcome == "ok";
}

std::string Session::execute() {
  return ask("execute", {"unknown", "commit", "rollback"});
}

std::string Session::check(const Describe& describe) {
  return ask("check", {"unknown", "commit", "rollback"}, describe);
}

std::string Session::ask(const char* callback, const Names& outcomes, const Describe& describe) {
  std::string outcome = outcomes.front();
  run_own_code([&] {
    Json line = {{"callback", callback}, {"client", name_}};
    if (describe) {
      line["messages"] = remember(describe());
    }
    if (const Json answer = harness_.ask(std::move(line)); !answer.is_null()) {
      if (std::ranges::count(outcomes, answer.at("outcome").get<std::string>()) == 0) {
        throw Fault(std::string(callback) + " cannot take the answer " + answer.dump());
      }
      outcome = answer.at("outcome");
    }
  });
  return outcome;
}

bool Session::run_own_code(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const std::exception& fault) {
    harness_.connection().write({{"driver_error", fault.what()}, {"client", name_}});
    return false;
  }
}

Json Session::remember(std::vector<Received> messages) {
  Json described = Json::array();
  for (Received& message : messages) {
    described.push_back(harness_.remember(name_, std::move(message)));
  }
  return described;
}

void Session::record(const std::vector<Received>& messages) {
  const std::scoped_lock lock(mutex_);
  for (const Received& message : messages) {
    const std::string body = from_base64(message.fields.at("body_base64"));
    processed_.push_back(body.substr(0, body.find_last_not_of('.') + 1));
  }
}

}  // namespace driver
