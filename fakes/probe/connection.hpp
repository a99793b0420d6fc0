#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

struct ssl_st;

// A small blocking client for tests, benchmarks and calibration. It sends what it is told to and never retries.
namespace rmqconform::probe {

struct Options {
  bool tls = false;
  std::string
      authority_pem;  // If given, the server's certificate must be signed by it, for the address that we connect to.
  std::chrono::milliseconds timeout{20'000};
};

class Failure : public std::runtime_error {
 public:
  enum class Kind : uint8_t { refused, timed_out, closed, reset, other };
  Failure(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// How `action` fails; nothing if it does not.
template <class Action>
std::optional<Failure::Kind> failure_of(Action action) {
  try {
    action();
  } catch (const Failure& failure) {
    return failure.kind();
  }
  return std::nullopt;
}

// Every method throws Failure.
class Connection {
 public:
  // `address` is "host:port".
  explicit Connection(const std::string& address, const Options& options = {});

  void write(std::string_view bytes);
  // Whatever comes next, valid until the next read.
  std::string_view read();
  // Everything until the peer closes the connection or resets it.
  std::string read_to_end();
  void set_timeout(std::chrono::milliseconds timeout);
  void close();

 private:
  class Descriptor {
   public:
    Descriptor() = default;
    ~Descriptor() { reset(-1); }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    int get() const { return value_; }
    void reset(int value);

   private:
    int value_ = -1;
  };

  void start_tls(const std::string& host, const std::string& authority_pem);
  [[noreturn]] void fail(int error) const;

  std::string address_;
  Descriptor socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  std::string buffer_;
};

}  // namespace rmqconform::probe
