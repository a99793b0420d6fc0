#include "captures/decoding/other_services.hpp"

#include <algorithm>
#include <array>

#include "captures/decoding/frame_search.hpp"
#include "fakes/wire/binary.hpp"

namespace rmqconform::captures {
namespace {

// System services, etcd, MySQL, PostgreSQL, AMQP, Redis, Kubernetes, Kafka, Elasticsearch, MongoDB and ZooKeeper.
bool is_other_services_port(uint16_t port) {
  constexpr uint16_t first_user_port = 1024;
  constexpr auto others =
      std::to_array<uint16_t>({2379, 2380, 3306, 5432, 5671, 5672, 6379, 6443, 10250, 9092, 9093, 9200, 27017, 2181});
  return port < first_user_port || std::ranges::find(others, port) != others.end();
}

bool names_other_protocol(std::string_view bytes) {
  constexpr auto starts =
      std::to_array<std::string_view>({"HTTP/1.", "GET /", "POST /", "PUT /", "HEAD /", "DELETE /", "SSH-"});
  // A TLS hello that offers HTTP/1.1. RocketMQ's clients offer HTTP/2 or nothing.
  return std::ranges::any_of(starts, [&](std::string_view start) { return bytes.starts_with(start); }) ||
         (bytes.starts_with("\x16\x03") && bytes.find("\x08http/1.1") != std::string_view::npos);
}

// The NameServer's and the broker's. The proxy's, 8080 and 8081, are those of many web servers too.
bool is_rocketmq_port(uint16_t port) {
  return port == 9876 || port == 10911 || port == 10909;
}

}  // namespace

void OtherServiceTest::bytes(Side side, std::string_view bytes) {
  const bool is_first = !last_side_;
  if (is_first || last_side_ != side) {
    names_other_protocol_ = names_other_protocol_ || names_other_protocol(bytes);
  }
  if (last_side_ != side && !follows_hole_ && (from_start_ || !is_first) && proxy_header_size(bytes) == 0) {
    ++messages_;
    possible_frames_ += bytes.starts_with('\0') || bytes.starts_with("PRI *") ? 1 : 0;
  }
  saw_tls_ = saw_tls_ || looks_like_tls(bytes);
  last_side_ = side;
  follows_hole_ = false;
}

void OtherServiceTest::hole(Side side) {
  follows_hole_ = last_side_ != side;
  saw_hole_ = true;
}

bool OtherServiceTest::is_other_service(bool has_known_server, bool has_http2_frames) const {
  if (names_other_protocol_) {
    return true;
  }
  if (has_known_server || is_rocketmq_port(flow_.to.port) || (!from_start_ && is_rocketmq_port(flow_.from.port))) {
    return false;
  }
  if (is_other_services_port(flow_.to.port) || (!from_start_ && is_other_services_port(flow_.from.port))) {
    return true;
  }
  // A frame would have been found at the start of a message, unless the capture lacks the rest of it.
  return !saw_tls_ && !has_http2_frames && messages_ > 0 && (possible_frames_ == 0 || (!saw_hole_ && messages_ > 1));
}

size_t proxy_header_size(std::string_view bytes) {
  constexpr std::string_view version_2("\r\n\r\n\0\r\nQUIT\n", 12);
  constexpr size_t fixed_bytes = 16;
  if (bytes.starts_with(version_2) && bytes.size() >= fixed_bytes) {
    return std::min(bytes.size(), fixed_bytes + wire::Reader(bytes.substr(fixed_bytes - 2)).read<uint16_t>());
  }
  return bytes.starts_with("PROXY ") ? bytes.find('\n') + 1 : 0;
}

}  // namespace rmqconform::captures
