#include "bulk.hpp"

#include <atomic>
#include <future>
#include <set>
#include <thread>

namespace driver {
namespace {

constexpr size_t most_in_flight = 64;
constexpr Milliseconds pause_after_error(10);

// Waits for all the threads, and throws what one of them threw.
void in_threads(const Json& call, const std::function<void(int64_t thread, int64_t threads)>& work) {
  const int64_t threads = std::max<int64_t>(call.value("threads", 1), 1);
  std::vector<std::future<void>> running;
  for (int64_t thread = 0; thread < threads; ++thread) {
    running.push_back(std::async(std::launch::async, work, thread, threads));
  }
  for (std::future<void>& ending : running) {
    ending.get();
  }
}

// An answer that is not the client's becomes the answer to the whole bulk call.
void rethrow_refusal(const Json& answer) {
  if (answer.contains("unsupported")) {
    throw Unsupported(answer.at("unsupported").get<std::string>());
  }
  if (answer.contains("driver_error")) {
    throw Fault(answer.at("driver_error").get<std::string>());
  }
}

// How the sends of one send_many have ended.
class SendResults {
 public:
  void begin(size_t limit) {
    std::unique_lock lock(mutex_);
    ended_one_.wait(lock, [&] { return in_flight_ < limit; });
    ++in_flight_;
  }

  void end(int64_t index, const Json& answer) {
    const std::scoped_lock lock(mutex_);
    if (!ended_.insert(index).second) {
      repeated_.push_back(index);
      return;
    }
    if (answer.contains("error")) {
      failed_.push_back({{"index", index}, {"error", answer.at("error").at("message")}});
    } else if (!answer.contains("result")) {
      refusal_ = answer;
    } else if (const Json& receipts = answer.at("result").at("receipts"); receipts.empty()) {
      failed_.push_back({{"index", index}, {"status", "NO_RECEIPT"}});
    } else if (const Json& status = receipts.front().at("status"); status != "SEND_OK") {
      failed_.push_back({{"index", index}, {"status", status}});
    }
    --in_flight_;
    ended_one_.notify_all();
  }

  Json await_all() {
    std::unique_lock lock(mutex_);
    ended_one_.wait(lock, [&] { return in_flight_ == 0; });
    rethrow_refusal(refusal_);
    return {{"failed", failed_}, {"repeated", repeated_}};
  }

 private:
  std::mutex mutex_;
  std::condition_variable ended_one_;
  size_t in_flight_ = 0;
  std::set<int64_t> ended_;
  Json failed_ = Json::array();
  Json repeated_ = Json::array();
  Json refusal_;
};

Json numbered_message(const Json& call, int64_t index, int64_t groups) {
  std::string body = call.at("prefix").get<std::string>() + std::to_string(index);
  body.resize(std::max(body.size(), call.value("body_size", size_t{0})), '.');
  Json message = call.at("message");
  message["body_base64"] = to_base64(body);
  if (groups > 0) {
    message["message_group"] = "g" + std::to_string(index % groups);
  }
  return message;
}

}  // namespace

Json send_many(const Harness& harness, Client& client, const Json& call) {
  const std::string mode = call.value("mode", "sync");
  if (mode != "sync" && mode != "async") {
    throw Fault("send_many has no mode " + mode);
  }
  const int64_t first = call.value("first", int64_t{0});
  const int64_t end = first + call.at("count").get<int64_t>();
  const int64_t groups = call.value("message_groups", int64_t{0});
  // A completion can come after this call has ended.
  const auto results = std::make_shared<SendResults>();
  in_threads(call, [&](int64_t thread, int64_t threads) {
    for (int64_t index = first; index < end; ++index) {
      if ((groups > 0 ? index % groups : index) % threads != thread) {
        continue;
      }
      const Json send = {{"mode", mode}, {"messages", Json::array({numbered_message(call, index, groups)})}};
      results->begin(mode == "async" ? most_in_flight : static_cast<size_t>(threads));
      const Json answer = harness.attempt([&]() -> Json {
        if (mode == "sync") {
          return client.send(send);
        }
        client.send_async(send, [&harness, results, index](const std::function<Json()>& result) {
          results->end(index, harness.attempt(result));
        });
        return nullptr;
      });
      if (!answer.is_null()) {
        results->end(index, answer);
      }
    }
  });
  return results->await_all();
}

int receive_and_ack(const Harness& harness, Client& client, const Json& call,
                    const std::function<void(const std::vector<Received>&)>& process) {
  const auto deadline = std::chrono::steady_clock::now() + Milliseconds(call.value("wait_ms", 0));
  const size_t most = call.value("max", size_t{32});
  const Milliseconds invisible(call.value("invisible_ms", 30'000));
  std::atomic<int> errors = 0;
  const auto succeeds = [&](const std::function<void()>& work) {
    const Json answer = harness.attempt([&] {
      work();
      return Json();
    });
    rethrow_refusal(answer);
    errors += answer.is_null() ? 0 : 1;
    return answer.is_null();
  };
  in_threads(call, [&](int64_t /*thread*/, int64_t /*threads*/) {
    do {
      std::vector<Received> messages;
      if (!succeeds([&] { messages = client.receive(most, invisible); })) {
        std::this_thread::sleep_for(pause_after_error);
      }
      process(messages);
      for (const Received& message : messages) {
        succeeds([&] { client.ack(message.object); });
      }
    } while (std::chrono::steady_clock::now() < deadline);
  });
  return errors;
}

}  // namespace driver
