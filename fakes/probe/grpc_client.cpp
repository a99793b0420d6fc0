#include "fakes/probe/grpc_client.hpp"

#include <atomic>

#include "base/text.hpp"
#include "fakes/net/http2.hpp"

namespace rmqconform::probe {

JsonArray GrpcResult::replies() const {
  JsonArray all;
  for (const Bytes& message : messages) {
    all.push_back(wire::grpc_to_json(method, wire::Direction::reply, message.view()));
  }
  return all;
}

Json GrpcResult::reply() const {
  return messages.empty() ? Json() : wire::grpc_to_json(method, wire::Direction::reply, messages.front().view());
}

GrpcClient::GrpcClient(const std::string& address, const Options& options)
    : address_(address),
      tls_(options.tls),
      connection_(address, options),
      http2_(std::make_unique<net::Http2>(net::Http2::Side::client)) {
  static std::atomic<uint64_t> clients = 0;
  metadata = {
      {"x-mq-client-id", "probe-" + std::to_string(++clients)}, {"x-mq-language", "CPP"}, {"grpc-timeout", "60S"}};
}

GrpcClient::~GrpcClient() = default;

int32_t GrpcClient::start(std::string_view method) {
  wire::Metadata headers = {{":method", "POST"},
                            {":scheme", tls_ ? "https" : "http"},
                            {":authority", address_},
                            {":path", wire::grpc_path(method)},
                            {"content-type", "application/grpc"},
                            {"te", "trailers"}};
  headers.insert(headers.end(), metadata.begin(), metadata.end());
  const int32_t stream = http2_->request(headers);
  calls_[stream].result.method = method;
  return stream;
}

void GrpcClient::queue(int32_t stream, std::string_view message) {
  std::string bytes;
  wire::append_grpc_message(bytes, message);
  http2_->write(stream, bytes);
}

int32_t GrpcClient::begin(std::string_view method, const Json& request) {
  return begin_bytes(method, wire::grpc_from_json(method, wire::Direction::request, request));
}

int32_t GrpcClient::begin_bytes(std::string_view method, std::string_view request) {
  const int32_t stream = queue_call(method, request);
  flush();
  return stream;
}

int32_t GrpcClient::queue_call(std::string_view method, std::string_view request) {
  const int32_t stream = start(method);
  queue(stream, request);
  http2_->end(stream);
  return stream;
}

GrpcResult GrpcClient::finish(int32_t stream) {
  while (!calls_.at(stream).ended) {
    pump();
  }
  return std::move(calls_.extract(stream).mapped().result);
}

int32_t GrpcClient::open(std::string_view method) {
  const int32_t stream = start(method);
  flush();
  return stream;
}

void GrpcClient::write(int32_t stream, const Json& message) {
  queue(stream, wire::grpc_from_json(calls_.at(stream).result.method, wire::Direction::request, message));
  flush();
}

Json GrpcClient::read(int32_t stream) {
  Call& call = calls_.at(stream);
  while (call.result.messages.empty() && !call.ended) {
    pump();
  }
  Json first = call.result.reply();
  if (!call.result.messages.empty()) {
    call.result.messages.erase(call.result.messages.begin());
  }
  return first;
}

void GrpcClient::half_close(int32_t stream) {
  http2_->end(stream);
  flush();
}

void GrpcClient::cancel(int32_t stream) {
  http2_->reset(stream, NGHTTP2_CANCEL);
  calls_.erase(stream);
  flush();
}

void GrpcClient::flush() {
  std::string output;
  for (auto bytes = http2_->next_output(); !bytes.empty(); bytes = http2_->next_output()) {
    output += bytes;
    // The server can start on a large request meanwhile.
    if (output.size() >= size_t{128} << 10U) {
      connection_.write(output);
      output.clear();
    }
  }
  connection_.write(output);
}

void GrpcClient::pump() {
  using Kind = net::Http2::Event::Kind;
  flush();
  http2_->receive(connection_.read());
  while (auto event = http2_->next_event()) {
    if (event->kind == Kind::go_away) {
      go_away_ = event->error;
    }
    const auto found = calls_.find(event->stream);
    if (found == calls_.end() || found->second.ended) {
      continue;
    }
    GrpcResult& result = found->second.result;
    found->second.ended = event->kind == Kind::half_closed || event->kind == Kind::reset;
    if (event->kind == Kind::message) {
      result.messages.push_back(std::move(event->message));
    } else if (event->kind == Kind::reset) {
      result.reset = event->error;
    } else if (const auto status = to_integer(wire::metadata_value(event->headers, "grpc-status"))) {
      result.grpc_status = static_cast<int>(*status);
      result.grpc_message = wire::metadata_value(event->headers, "grpc-message");
    }
  }
}

}  // namespace rmqconform::probe
