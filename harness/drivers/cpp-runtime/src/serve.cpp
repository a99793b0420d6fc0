#include <malloc.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <iostream>

#include "session.hpp"

namespace driver {
namespace {

Json usage() {
  const struct mallinfo2 heap = mallinfo2();
  return {{"heap_bytes", heap.uordblks + heap.hblkhd}, {"cpu_ms", std::clock() / (CLOCKS_PER_SEC / 1000)}};
}

// Reads the harness's lines and hands them on. It never waits for a client.
class Dispatcher {
 public:
  Dispatcher(Driver driver, const std::string& address) : harness_(std::move(driver), address) {}

  // Returns after the call `exit`.
  void run() {
    greet();
    while (!is_leaving_) {
      const std::optional<std::string> text = harness_.connection().read_line();
      if (!text) {
        // The clients are still running, so no destructor may run.
        std::_Exit(0);
      }
      const Json line = Json::parse(*text, nullptr, false);
      Json answer = harness_.attempt([&] { return accept(line); });
      if (line.contains("call") && line.contains("id") && !answer.is_null()) {
        answer["id"] = line.at("id");
      }
      if (!answer.is_null()) {
        harness_.connection().write(answer);
      }
    }
    harness_.stop();
    harness_.connection().close();
    for (const auto& [name, session] : sessions_) {
      session->leave();
    }
  }

 private:
  void greet() {
    const Driver& driver = harness_.driver();
    Names capabilities = driver.capabilities;
    // `isolated`, because a C++ client that writes to freed memory would harm the other scenarios in its process.
    capabilities.insert(capabilities.end(), {"exit", "usage", "bulk", "acting", "isolated"});
    for (const auto& [kind, build] : driver.kinds) {
      capabilities.push_back(kind);
    }
    const Json hello = {{"protocol", 1},
                        {"client", driver.client},
                        {"version", driver.version},
                        {"pid", getpid()},
                        {"capabilities", capabilities}};
    harness_.connection().write({{"hello", hello}});
  }

  // Returns the result, or null if another thread answers.
  Json accept(const Json& line) {
    if (line.contains("answer")) {
      harness_.take_answer(line);
      return nullptr;
    }
    if (!line.contains("call")) {
      throw Fault("the harness wrote a line that is neither a call nor an answer");
    }
    const std::string name = line.at("call");
    if (name == "exit") {
      is_leaving_ = true;
      return Json::object();
    }
    const bool needs_client = name != "ping" && name != "usage" && name != "edit";
    const std::shared_ptr<Session> session = needs_client ? session_for(name, line) : nullptr;
    if (!session && !line.contains("inside")) {
      return call_without_client(line);
    }
    Job job = [this, session, line, id = line.at("id")] {
      return harness_.answer(id, [&] { return session ? session->make_call(line) : call_without_client(line); });
    };
    if (line.contains("inside")) {
      harness_.run_inside(line.at("inside"), std::move(job));
    } else {
      session->run(std::move(job));
    }
    return nullptr;
  }

  std::shared_ptr<Session> session_for(const std::string& call, const Json& line) {
    const std::string client = line.at("client");
    if (call == "start") {
      sessions_[client] = std::make_shared<Session>(harness_, line);
    }
    const auto found = sessions_.find(client);
    if (found == sessions_.end()) {
      throw Fault("there is no client named " + client);
    }
    return call == "forget" ? sessions_.extract(found).mapped() : found->second;
  }

  Json call_without_client(const Json& call) {
    if (call.at("call") == "edit") {
      // Both C++ clients hand over their messages as const.
      harness_.referenced(call.at("ref"));
      return {{"changed", Json::array()}};
    }
    return call.at("call") == "usage" ? usage() : Json::object();
  }

  Harness harness_;
  std::map<std::string, std::shared_ptr<Session>> sessions_;
  bool is_leaving_ = false;
};

}  // namespace

int serve(Driver driver) {
  const char* address = std::getenv("RMQCONFORM_HARNESS");
  // It is never destroyed, because a client's thread may call a listener while the process ends.
  static Dispatcher* dispatcher = nullptr;
  try {
    dispatcher = new Dispatcher(std::move(driver), address != nullptr ? address : "");
  } catch (const std::exception& error) {
    std::cerr << "cannot reach the harness named by RMQCONFORM_HARNESS: " << error.what() << '\n';
    return 1;
  }
  dispatcher->run();
  return 0;
}

}  // namespace driver
