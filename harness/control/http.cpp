#include "harness/control/http.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

// Boost 1.81's Asio uses std::exchange without including it.
#include <utility>
// Keeps the line above first.
#include <array>
#include <atomic>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <cerrno>
#include <chrono>
#include <list>
#include <thread>

#include "base/json.hpp"
#include "base/text.hpp"
#include "fakes/net/port.hpp"

namespace rmqconform::control {
namespace {

namespace http = boost::beast::http;
using Deadline = std::chrono::steady_clock::time_point;
using Parser = http::request_parser<http::string_body>;

constexpr size_t max_connections = 256;
constexpr uint32_t max_header_bytes = 64U << 10U;
constexpr size_t max_body_bytes = size_t{16} << 20U;
constexpr std::chrono::seconds idle_limit{120};
constexpr std::chrono::seconds transfer_limit{10};

Deadline after(std::chrono::seconds duration) {
  return std::chrono::steady_clock::now() + duration;
}

bool await(int socket, short events, Deadline deadline) {
  pollfd watched{.fd = socket, .events = events};
  int ready = 0;
  do {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    ready = poll(&watched, 1, static_cast<int>(std::max<int64_t>(left.count(), 0)));
  } while (ready < 0 && errno == EINTR);
  return ready > 0;
}

// One client's requests, in turn.
class HttpConnection {
 public:
  explicit HttpConnection(int socket) : socket_(socket) {}

  void serve(const HttpServer::Handler& handler) {
    for (bool more = true; more;) {
      Parser parser;
      parser.header_limit(max_header_bytes);
      parser.body_limit(max_body_bytes);
      if (!read(parser)) {
        return;
      }
      more = parser.keep_alive();
      const Request request = to_request(parser.release());
      more = respond(answer(handler, request), more, request.method != "HEAD");
    }
  }

  // Returns whether the connection can take another request.
  bool respond(const Response& response, bool keep_alive, bool with_body = true) {
    keep_alive = keep_alive && !response.next_piece;
    std::string head = "HTTP/1.1 " + std::to_string(response.status) + " ";
    head += std::string(http::obsolete_reason(http::int_to_status(response.status)));
    head += "\r\nContent-Type: " + response.content_type;
    head += response.next_piece ? "" : "\r\nContent-Length: " + std::to_string(response.body.size());
    head += "\r\nX-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\nConnection: ";
    head += keep_alive ? "keep-alive\r\n" : "close\r\n";
    for (const auto& [name, value] : response.headers) {
      head.append(name).append(": ").append(value).append("\r\n");
    }
    return write(head + "\r\n") && (!with_body || write_body(response)) && keep_alive;
  }

 private:
  static Response answer(const HttpServer::Handler& handler, const Request& request) {
    try {
      return handler(request);
    } catch (const std::exception& error) {
      return error_response(500, error.what());
    }
  }

  bool receive(Deadline deadline) {
    std::array<char, size_t{16} << 10U> buffer{};
    const bool in_time = std::chrono::steady_clock::now() < deadline && await(socket_, POLLIN, deadline);
    const ssize_t size = in_time ? recv(socket_, buffer.data(), buffer.size(), 0) : 0;
    input_.append(buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0)));
    return size > 0;
  }

  bool write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const bool ready = await(socket_, POLLOUT, after(transfer_limit));
      const ssize_t size = ready ? send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) : -1;
      if (size < 0) {
        return false;
      }
      bytes.remove_prefix(static_cast<size_t>(size));
    }
    return true;
  }

  bool write_body(const Response& response) const {
    bool written = write(response.body);
    try {
      for (std::string piece; written && response.next_piece && !(piece = response.next_piece()).empty();) {
        written = write(piece);
      }
    } catch (const std::exception&) {
      return false;  // The status has gone out, so only the unfinished body can tell.
    }
    return written;
  }

  bool read(Parser& parser) {
    if (input_.empty() && !receive(after(idle_limit))) {
      return false;
    }
    const Deadline deadline = after(transfer_limit);
    while (!parser.is_done()) {
      const bool had_header = parser.is_header_done();
      boost::beast::error_code error;
      input_.erase(0, parser.put(boost::asio::buffer(input_), error));
      if (error && error != http::error::need_more) {
        const bool too_large = error == http::error::body_limit;
        return refuse(too_large ? 413 : 400, too_large ? "the body is over 16 MiB" : "not HTTP: " + error.message());
      }
      if (!had_header && parser.is_header_done() && parser.get()[http::field::expect] == "100-continue") {
        write("HTTP/1.1 100 Continue\r\n\r\n");
      }
      if (!parser.is_done() && (error || input_.empty()) && !receive(deadline)) {
        return refuse(408, "the request did not all come within 10 s");
      }
    }
    return true;
  }

  // Closing on unread input would reset the connection, and the client might never see why.
  bool refuse(unsigned status, std::string_view cause) {
    respond(error_response(status, cause), false);
    shutdown(socket_, SHUT_WR);
    for (const Deadline deadline = after(std::chrono::seconds(1)); receive(deadline);) {
      input_.clear();
    }
    return false;
  }

  Request to_request(http::request<http::string_body> message) const {
    Request request{.method = std::string(message.method_string()),
                    .target = std::string(message.target()),
                    .body = std::move(message.body()),
                    .is_abandoned = [socket = socket_] { return await(socket, POLLRDHUP, {}); }};
    for (const auto& field : message) {
      std::string& value = request.headers[lower(std::string(field.name_string()))];
      value += (value.empty() ? "" : ",") + std::string(field.value());
    }
    return request;
  }

  int socket_;
  std::string input_;
};

}  // namespace

const std::string* Request::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? nullptr : &found->second;
}

Response error_response(unsigned status, std::string_view cause, std::string_view pointer) {
  JsonObject body = {{"error", cause}};
  if (!pointer.empty()) {
    body["pointer"] = pointer;
  }
  return {.status = status, .body = compact(body) + "\n"};
}

Response array_response(std::function<std::optional<Json>()> next_item) {
  constexpr size_t piece_bytes = size_t{256} << 10U;
  const auto is_done = std::make_shared<bool>(false);
  auto next_piece = [next_item = std::move(next_item), is_done, is_first = true]() mutable {
    std::string piece;
    while (!*is_done && piece.size() < piece_bytes) {
      if (const std::optional<Json> item = next_item()) {
        piece.append(std::exchange(is_first, false) ? "[\n" : ",\n").append(compact(*item));
      } else {
        piece += is_first ? "[]\n" : "\n]\n";
        *is_done = true;
      }
    }
    return piece;
  };
  Response response{.body = next_piece()};
  if (!*is_done) {
    response.next_piece = std::move(next_piece);
  }
  return response;
}

class HttpServer::Running {
 public:
  Running(int listener, Handler handler)
      : listener_(listener), handler_(std::move(handler)), acceptor_([this] { accept_clients(); }) {}

  ~Running() {
    stopping_ = true;
    shutdown(listener_, SHUT_RD);
    acceptor_.join();
    close(listener_);
    for (const Client& client : clients_) {
      shutdown(client.socket, SHUT_RDWR);
    }
  }

  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

 private:
  // The socket outlives the thread, so that stopping can never shut down a number that has been reused.
  struct Client {
    Client(int accepted, const Handler& handler)
        : socket(accepted), thread([this, &handler] {
            HttpConnection(socket).serve(handler);
            shutdown(socket, SHUT_RDWR);
            done = true;
          }) {}
    ~Client() {
      thread.join();
      close(socket);
    }
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;

    int socket;
    std::atomic<bool> done = false;
    std::thread thread;
  };

  void accept_clients() {
    while (!stopping_) {
      await(listener_, POLLIN, after(idle_limit));
      clients_.remove_if([](const Client& client) { return client.done.load(); });
      if (const int accepted = net::accept_connection(listener_); accepted >= 0 && !admit(accepted)) {
        HttpConnection(accepted).respond(error_response(503, "too many connections are open"), false);
        close(accepted);
      }
    }
  }

  bool admit(int accepted) {
    if (clients_.size() >= max_connections) {
      return false;
    }
    try {
      clients_.emplace_back(accepted, handler_);
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  }

  int listener_;
  Handler handler_;
  std::atomic<bool> stopping_ = false;
  std::list<Client> clients_;
  std::thread acceptor_;
};

HttpServer::HttpServer(Address address, Handler handler)
    : address_(std::move(address)),
      running_(std::make_unique<Running>(net::listening_socket(address_), std::move(handler))) {}

HttpServer::~HttpServer() = default;

}  // namespace rmqconform::control
