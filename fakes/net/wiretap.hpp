#pragma once

#include <string_view>

#include "fakes/wire/link.hpp"

namespace rmqconform::net {

// Hears every accepted connection's bytes, in the clear even where it uses TLS. It is called on the loop.
class Wiretap {
 public:
  virtual ~Wiretap() = default;
  virtual void opened(const wire::Link& link) = 0;
  virtual void carried(const wire::Link& link, bool from_client, std::string_view bytes) = 0;
  virtual void closed(const wire::Link& link, bool by_client) = 0;
};

}  // namespace rmqconform::net
