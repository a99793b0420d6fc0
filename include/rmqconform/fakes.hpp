#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

// A fake RocketMQ cluster inside the calling process. docs/library.md is the guide.
//
// JSON enters and leaves the compiled library as text, and only the inline functions here use nlohmann::json. So any
// 3.x release of it works.
namespace rmqconform {

// A description, a rule, a pattern or arguments: JSON text, in which comments are allowed, or a nlohmann::json value.
class JsonInput {
 public:
  JsonInput() = default;
  template <class Text>
    requires std::convertible_to<const Text&, std::string_view> && (!requires(Text value) { value.dump(); })
  JsonInput(const Text& text) : text_(std::string_view(text)), is_value_(false) {}
  template <class Value>
    requires std::same_as<Value, nlohmann::json> || std::same_as<Value, nlohmann::ordered_json>
  JsonInput(const Value& value) : text_(value.dump()) {}
  // As in {{"op", "send"}, {"topic", "Orders"}}. The keys keep their order.
  JsonInput(nlohmann::ordered_json::initializer_list_t members) : text_(nlohmann::ordered_json(members).dump()) {}

  const std::string& text() const { return text_; }
  bool is_value() const { return is_value_; }

 private:
  std::string text_ = "null";
  bool is_value_ = true;
};

// A request with its reply, in the fields of docs/reference/exchanges.md. Prints as one line.
class Call {
 public:
  struct Record;
  explicit Call(std::shared_ptr<const Record> record) : record_(std::move(record)) {}
  // For tests of your own matchers.
  explicit Call(const JsonInput& fields);

  nlohmann::json fields() const { return nlohmann::json::parse(text_of_fields()); }
  // The first value at a dotted path such as "messages.body", or null.
  nlohmann::json operator[](std::string_view path) const { return nlohmann::json::parse(text_at(path)); }

  const Record& record() const { return *record_; }

 private:
  std::string text_of_fields() const;
  std::string text_at(std::string_view path) const;

  std::shared_ptr<const Record> record_;
};
std::ostream& operator<<(std::ostream& out, const Call& call);

// Calls in the order in which they began. Prints the last 20, a line each.
struct Calls : std::vector<Call> {
  using std::vector<Call>::vector;

  Calls where(const JsonInput& pattern) const;
};
std::ostream& operator<<(std::ostream& out, const Calls& calls);

struct FakeOptions {
  bool standard_ports = false;  // 9876, 10911 and 8081 in place of free ports.
  uint64_t seed = 0;            // Of the rules' `chance`.
  size_t journal_entries = 500'000;
  size_t journal_bytes = size_t{256} << 20U;
};

// What became of the messages since the last reset; docs/reference/messages.md has the rules. Prints as `text`.
struct MessageReport {
  std::string verdict;  // "pass", "warn" or "fail".
  std::string text;     // The verdict, the totals and each finding, in words.
  std::string json;     // All of it, as the control API's GET /account gives it.

  // A total such as "stored_twice", or another field. Throws if there is none of that name.
  nlohmann::json operator[](const std::string& field) const { return nlohmann::json::parse(json).at(field); }
};
std::ostream& operator<<(std::ostream& out, const MessageReport& report);

inline constexpr std::chrono::milliseconds default_wait{10'000};

// NameServers, brokers and proxies on loopback, served by a thread of their own from construction to destruction.
// Any number can run at once, and any thread may call any method. Bad input throws std::runtime_error and changes
// nothing. docs/reference/cluster.md has the descriptions, commands and rules.
class FakeCluster {
 public:
  explicit FakeCluster(const JsonInput& description = {}, const FakeOptions& options = {});
  ~FakeCluster();
  FakeCluster(const FakeCluster&) = delete;
  FakeCluster& operator=(const FakeCluster&) = delete;

  // "host:port", several joined by ";". RocketMQ 4.9 has no proxy, so there those two are empty.
  std::string nameserver() const;
  std::string proxy() const;
  std::string proxy_remoting() const;
  std::vector<std::string> brokers() const;
  // The PEM certificate that TLS clients should trust. It is the same for every cluster of a process.
  static std::string certificate_authority();

  // Adds a rule, and returns its id.
  std::string fault(const JsonInput& rule);
  // How often that rule has acted.
  int64_t hits(std::string_view id);
  nlohmann::json command(std::string_view name, const JsonInput& arguments = {}) {
    return nlohmann::json::parse(run(name, arguments));
  }

  // With `strict`, a warning makes the verdict "fail".
  MessageReport account(bool strict = false) const;

  // These three throw if the journal has passed its limits, since a count or an absence would then prove nothing.
  Calls journal() const;
  // Returns the journal as soon as it is `done`, or as it stands when the time is up.
  Calls wait_until(const std::function<bool(const Calls&)>& done, std::chrono::milliseconds limit = default_wait) const;
  // Returns the calls that match once there are `count`. When the time is up it throws, saying what it waited for.
  Calls wait_for(const JsonInput& pattern, size_t count = 1, std::chrono::milliseconds limit = default_wait) const;

 private:
  std::string run(std::string_view name, const JsonInput& arguments);

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace rmqconform
