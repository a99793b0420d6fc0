#include "harness.hpp"

#include <cxxabi.h>

#include <boost/core/demangle.hpp>

namespace driver {
namespace {

Json describe_error(const char* message) {
  return {{"message", message}, {"type", boost::core::demangle(abi::__cxa_current_exception_type()->name())}};
}

}  // namespace

Json Harness::attempt(const std::function<Json()>& call) const {
  try {
    Json result = call();
    return result.is_null() ? result : Json{{"result", std::move(result)}};
  } catch (const Unsupported& missing) {
    return {{"unsupported", missing.what()}};
  } catch (const Fault& fault) {
    return {{"driver_error", fault.what()}};
  } catch (const Json::exception& fault) {
    return {{"driver_error", fault.what()}};
  } catch (const std::exception& error) {
    Json description = describe_error(error.what());
    if (const std::optional<int> code = driver_.error_code(error)) {
      description["code"] = *code;
    }
    return {{"error", description}};
  } catch (...) {
    return {{"error", describe_error("the client threw something that is not a std::exception")}};
  }
}

Json Harness::answer(const Json& id, const std::function<Json()>& call) const {
  Json line = attempt(call);
  if (!line.is_null()) {
    line["id"] = id;
  }
  if (line.contains("unsupported")) {
    line["unsupported"] = "this build has no API for " + line.at("unsupported").get<std::string>();
  }
  return line;
}

Json Harness::ask(Json callback) {
  OpenCallback open;
  std::unique_lock lock(mutex_);
  const int64_t id = ++last_id_;
  unanswered_[id] = &open;
  callback["id"] = id;
  for (Job job = [&] { return std::move(callback); }; !is_stopped_;) {
    lock.unlock();
    if (const Json line = job(); !line.is_null()) {
      connection_.write(line);
    }
    lock.lock();
    open.changed.wait(lock, [&] { return is_stopped_ || !open.jobs.empty() || !open.answer.is_null(); });
    if (open.jobs.empty()) {
      break;
    }
    job = std::move(open.jobs.front());
    open.jobs.pop_front();
  }
  unanswered_.erase(id);
  return open.answer;
}

void Harness::take_answer(Json answer) {
  const std::scoped_lock lock(mutex_);
  if (const auto open = unanswered_.extract(answer.at("answer").get<int64_t>())) {
    open.mapped()->answer = std::move(answer);
    open.mapped()->changed.notify_one();
  }
}

void Harness::run_inside(int64_t callback, Job job) {
  const std::scoped_lock lock(mutex_);
  const auto open = unanswered_.find(callback);
  if (open == unanswered_.end()) {
    throw Fault("no callback with the id " + std::to_string(callback) + " waits for an answer");
  }
  open->second->jobs.push_back(std::move(job));
  open->second->changed.notify_one();
}

void Harness::stop() {
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  for (const auto& [id, open] : unanswered_) {
    open->changed.notify_one();
  }
}

Json Harness::remember(const std::string& client, Received message) {
  const std::scoped_lock lock(mutex_);
  const std::string ref = "m" + std::to_string(++last_id_);
  messages_[ref] = {client, std::move(message.object)};
  message.fields["ref"] = ref;
  return std::move(message.fields);
}

std::any Harness::referenced(const std::string& ref) {
  const std::scoped_lock lock(mutex_);
  const auto message = messages_.find(ref);
  if (message == messages_.end()) {
    throw Fault("no received message has the ref " + ref);
  }
  return message->second.object;
}

void Harness::forget_messages(const std::string& client) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(messages_, [&](const auto& message) { return message.second.client == client; });
}

}  // namespace driver
