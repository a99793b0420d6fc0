#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "benchmarks/measure.hpp"

namespace rmqconform::bench {

// What is measured: real RocketMQ, `serve`, or the floor, which has only a broker.
struct Server {
  std::string nameserver;
  std::string broker;
  std::string proxy;
  std::string control;
  Processes processes;
};

// A program that prints its addresses as `serve` does. It is killed when this object goes, or when we die.
class Launched : public Server {
 public:
  explicit Launched(std::vector<std::string> command);
  ~Launched();
  Launched(const Launched&) = delete;
  Launched& operator=(const Launched&) = delete;

  // The body of the control API's reply, which must be a success.
  std::string get(const std::string& path) const { return ask("GET", path, {}); }
  std::string post(const std::string& path, const Json& body) const { return ask("POST", path, compact(body)); }

 private:
  std::string ask(const std::string& method, const std::string& path, const std::string& body) const;
};

inline std::vector<std::string> serve_command(const std::string& rmqconform) {
  return {rmqconform, "serve", "--free-ports"};
}

}  // namespace rmqconform::bench
