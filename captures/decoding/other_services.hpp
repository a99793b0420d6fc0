#pragma once

#include <optional>
#include <string_view>

#include "captures/streams/reassembly.hpp"

namespace rmqconform::captures {

// Tells whether a connection with no RocketMQ frame is clearly another service's. If it is not, its bytes are unread.
class OtherServiceTest {
 public:
  OtherServiceTest(const Flow& flow, bool from_start) : flow_(flow), from_start_(from_start) {}

  void bytes(Side side, std::string_view bytes);
  void hole(Side side);
  bool is_other_service(bool has_known_server, bool has_http2_frames) const;

 private:
  Flow flow_;
  bool from_start_;
  std::optional<Side> last_side_;
  bool follows_hole_ = false;
  bool saw_hole_ = false;
  bool saw_tls_ = false;
  bool names_other_protocol_ = false;
  int messages_ = 0;  // Places where a message must begin: the start, and each change of the sender.
  int possible_frames_ = 0;
};

// The size of the PROXY protocol header that a load balancer puts before a client's first bytes; 0 if there is none.
size_t proxy_header_size(std::string_view bytes);

}  // namespace rmqconform::captures
