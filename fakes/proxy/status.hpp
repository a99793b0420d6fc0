#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "fakes/wire/rocketmq.pb.h"

namespace rmqconform::proxy {

// The transport's own statuses.
constexpr int grpc_ok = 0;
constexpr int grpc_unknown = 2;
constexpr int grpc_invalid_argument = 3;
constexpr int grpc_unimplemented = 12;
constexpr int grpc_internal = 13;

// Thrown by whatever refuses a call in the proxy itself. what() is the real proxy's text.
class Failure : public std::runtime_error {
 public:
  Failure(v2::Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  v2::Code code() const { return code_; }

 private:
  v2::Code code_;
};

// One from the real proxy's inner layer, whose texts start with the name of a Java class.
Failure processor_failure(v2::Code code, std::string_view message);

void set_status(v2::Status& status, v2::Code code, std::string_view message = {});  // By default the code's name.
// For a catch block: the status of the Failure or model::Refusal being handled. Lets any other exception go on.
v2::Status current_status();

}  // namespace rmqconform::proxy
