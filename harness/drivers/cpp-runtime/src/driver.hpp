// What a C++ driver gives to the runtime, and what it gets. docs/drivers.md describes the protocol.
#pragma once

#include <any>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace driver {

using Json = nlohmann::json;
using Names = std::vector<std::string>;
using Milliseconds = std::chrono::milliseconds;

// A driver throws these two and Json::exception. Any other exception counts as the client's error.
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;  // Its text names the call, option or field.
};
struct Fault : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Received {
  Json fields;
  std::any object;  // What ack() and change_invisible() get.
};

// Makes calls to the harness for one client. Each waits for the answer, and reports a fault in `describe` itself.
class Callbacks {
 public:
  using Describe = std::function<std::vector<Received>()>;

  virtual ~Callbacks() = default;
  // Whether the listener succeeds. Throws if the scenario says so.
  virtual bool consume(const Describe& describe) = 0;
  // Both return "commit", "rollback" or "unknown".
  virtual std::string execute() = 0;
  virtual std::string check(const Describe& describe) = 0;
};

// Call it each time that an async send ends. `result` returns the call's result, or throws the client's error.
using Completion = std::function<void(const std::function<Json()>& result)>;

// One client. Its functions are called from several threads at once, also during start() and after close().
class Client {
 public:
  virtual ~Client() = default;

  // A client that is built and started in one step does both in its constructor.
  virtual void start() {}
  virtual void close() = 0;

  virtual Json send(const Json& /*call*/) { throw Unsupported("send"); }
  virtual void send_async(const Json& /*call*/, const Completion& /*complete*/) { throw Unsupported("an async send"); }
  virtual Json recall(const Json& /*call*/) { throw Unsupported("recall"); }

  virtual void subscribe(const Json& /*subscription*/) { throw Unsupported("subscribe"); }
  virtual void unsubscribe(const std::string& /*topic*/) { throw Unsupported("unsubscribe"); }
  virtual std::vector<Received> receive(size_t /*most*/, Milliseconds /*invisible*/) { throw Unsupported("receive"); }
  virtual void ack(const std::any& /*message*/) { throw Unsupported("ack"); }
  virtual void change_invisible(const std::any& /*message*/, Milliseconds /*invisible*/) {
    throw Unsupported("change_invisible");
  }
};

using BuildClient = std::function<std::shared_ptr<Client>(const Json& start, std::shared_ptr<Callbacks> callbacks)>;

struct Driver {
  std::string client;
  std::string version;
  // The runtime adds the kinds, and the features that it provides for every client.
  Names capabilities;
  std::map<std::string, BuildClient> kinds;
  std::function<std::optional<int>(const std::exception&)> error_code;
};

// Answers the harness's calls. Returns main's exit status after the call `exit`, and otherwise ends the process.
int serve(Driver driver);

std::string to_base64(std::string_view bytes);
std::string from_base64(const std::string& text);

// Throws Unsupported if `object` has a key that is in neither list. A key whose value is false asks for nothing.
void accept_only(const Json& object, const Names& names, const Names& more = {});

// Adds a text field if the client has a value for it.
void add_text(Json& object, const char* name, const std::string& value);

// Calls `use` with the field's value if the object has the field.
template <typename Value, typename Use>
void if_given(const Json& object, const char* name, const Use& use) {
  if (object.contains(name)) {
    use(object.at(name).get<Value>());
  }
}

}  // namespace driver
