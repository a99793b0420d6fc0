#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// A fake RocketMQ cluster inside the calling process. docs/library.md is the guide.
namespace rmqconform {

class Cluster;
using Json = boost::json::value;

// A description, a rule, a pattern or arguments: JSON text, in which comments are allowed, or a Boost.JSON value.
class JsonInput {
 public:
  JsonInput() = default;
  template <class Given>
    requires std::constructible_from<Json, const Given&>
  JsonInput(const Given& given) : given_(given) {}

  // Calls `use` with the value. Its complaint about the value becomes "NAME:LINE: cause" or "NAME at /POINTER: cause".
  void interpret(const std::string& name, const std::function<void(const Json&)>& use) const;

 private:
  Json given_;  // A string is text to parse, since nothing that we take is itself a string.
};

// A request with its reply, in the fields of docs/reference/exchanges.md. Prints as one line.
struct Call {
  Json fields;

  // The first value at a dotted path such as "messages.body", or null.
  const Json& operator[](std::string_view path) const;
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

  // "host:port", several joined by ";".
  std::string nameserver() const;
  std::string proxy() const;
  std::vector<std::string> brokers() const;
  // The PEM certificate that TLS clients should trust. It is the same for every cluster of a process.
  static std::string certificate_authority();

  // Adds a rule, and returns its id.
  std::string fault(const JsonInput& rule);
  // How often that rule has acted.
  int64_t hits(std::string_view id);
  Json command(std::string_view name, const JsonInput& arguments = {});

  // These three throw if the journal has passed its limits, since a count or an absence would then prove nothing.
  Calls journal() const;
  // Returns the journal as soon as it is `done`, or as it stands when the time is up.
  Calls wait_until(const std::function<bool(const Calls&)>& done, std::chrono::milliseconds limit = default_wait) const;
  // Returns the calls that match once there are `count`. When the time is up it throws, saying what it waited for.
  Calls wait_for(const JsonInput& pattern, size_t count = 1, std::chrono::milliseconds limit = default_wait) const;

 private:
  std::unique_ptr<Cluster> cluster_;
};

}  // namespace rmqconform
