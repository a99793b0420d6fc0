#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ssl_st;

namespace rmqconform::net {

// The authority that signs our certificate, which is good for localhost, 127.0.0.1 and ::1. Both are made at first
// use, once in a process.
std::string authority_pem();

// The server's side of one TLS connection, with no I/O.
class TlsSession {
 public:
  TlsSession();

  // Takes bytes from the peer, and returns the plain text that they complete. Throws DecodeError.
  std::string decrypt(std::string_view records);
  // Returns all that is due to the peer, handshake messages included.
  std::string encrypt(std::string_view plain);
  bool is_established() const;
  // Whether a handshake or a record from the peer is incomplete.
  bool is_midway() const;

 private:
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
};

}  // namespace rmqconform::net
