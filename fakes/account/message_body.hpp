#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "fakes/journal/exchange.hpp"

namespace rmqconform::account {

// The whole bodies of the `messages` that describe() lists for a send, a receive or a check-back.
class MessageBodies {
 public:
  explicit MessageBodies(const Exchange& exchange);

  // Inflated. Nothing if the exchange lacks it, or if it does not inflate.
  std::optional<std::string> at(size_t index) const;

 private:
  struct Body {
    Bytes bytes;
    bool compressed = false;
  };
  void read_remoting(const Exchange& exchange);
  void read_grpc(const Exchange& exchange);

  std::vector<Body> bodies_;
};

// Sets `body` if it is UTF-8 text, and otherwise `body_base64`.
void put_whole_body(JsonObject& message, std::string_view body);

}  // namespace rmqconform::account
