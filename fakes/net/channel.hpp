#pragma once

#include <memory>
#include <string_view>

#include "fakes/wire/link.hpp"

namespace rmqconform::net {

// Decodes one connection's bytes. It does no I/O of its own.
class Codec {
 public:
  virtual ~Codec() = default;
  virtual wire::LinkObserver& observer() = 0;
  // `bytes` last only for the call. A DecodeError refuses the peer.
  virtual void received(std::string_view bytes) = 0;
  // Writes to the channel whatever has been queued since the last time.
  virtual void produce() {}
  virtual size_t buffered_bytes() const = 0;
  // The start of a request that has not all come; empty between requests.
  virtual std::string_view unfinished() const = 0;
  // Drops the observer, which may be holding the codec.
  virtual void detach() {}
};

// A link as its codec sees it.
class Channel : public wire::Link {
 public:
  // Has Codec::produce() called once the current work is done, so that one read is answered by one write.
  virtual void flush_soon() = 0;
};

}  // namespace rmqconform::net
