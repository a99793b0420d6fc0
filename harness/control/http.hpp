#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/address.hpp"
#include "base/json.hpp"

namespace rmqconform::control {

struct Request {
  std::string method;
  std::string target;                                       // The path and the query, still percent-encoded.
  std::map<std::string, std::string, std::less<>> headers;  // By lower-case name; repeats are joined by commas.
  std::string body;
  std::function<bool()> is_abandoned;  // Whether the client has left or the server is stopping.

  const std::string* header(std::string_view name) const;
};

struct Response {
  unsigned status = 200;
  std::string body;
  std::string content_type = "application/json";
  std::vector<std::pair<std::string, std::string>> headers;
  // For a body too long to hold: each piece that follows `body`, and then an empty one. The connection ends with it.
  std::function<std::string()> next_piece;
};

// {"error": cause}, with "pointer" if one is given.
Response error_response(unsigned status, std::string_view cause, std::string_view pointer = {});

// A JSON array of what `next_item` gives until it has nothing. A long one is written in pieces.
Response array_response(std::function<std::optional<Json>()> next_item);

// HTTP/1.1 with a thread for each connection, so that a handler may wait.
class HttpServer {
 public:
  using Handler = std::function<Response(const Request&)>;

  // Listens once it returns; port 0 takes a free one. Throws UserError.
  HttpServer(Address address, Handler handler);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  const Address& address() const { return address_; }

 private:
  class Running;
  Address address_;
  std::unique_ptr<Running> running_;
};

}  // namespace rmqconform::control
