#include "captures/decoding/grpc_call.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "captures/decoding/method_guess.hpp"
#include "fakes/wire/compression.hpp"

namespace rmqconform::captures {
namespace {

constexpr std::string_view telemetry_method = "Telemetry";
constexpr size_t largest_grpc_message = size_t{32} << 20U;
constexpr size_t most_waiting_settings = 64;
constexpr int32_t grpc_unknown_status = 2;

bool is_whole_messages(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto size = wire::grpc_message_size(bytes);
    if (bytes[0] != 0 || !size || *size > bytes.size()) {
      return false;
    }
    bytes.remove_prefix(*size);
  }
  return true;
}

}  // namespace

void CapturedCall::request_headers(http2::HeaderReader::Block block) {
  saw_headers_ = true;
  note_ = block.complete ? "" : "some headers are unknown, as the capture lacks the table that they refer to";
  const std::string_view path = wire::metadata_value(block.headers, ":path");
  if (path.starts_with(wire::grpc_service_path)) {
    method_ = path.substr(wire::grpc_service_path.size());
  }
  names_other_service_ = foreign_ = method_.empty() && (!path.empty() || block.complete);
  connection_->calls_other_service = connection_->calls_other_service || foreign_;
  if (!foreign_) {
    tracker_.name_client(*connection_, wire::metadata_value(block.headers, "x-mq-client-id"));
    std::erase_if(block.headers, [](const auto& header) { return header.first.starts_with(':'); });
    metadata_ = std::make_shared<const wire::Metadata>(std::move(block.headers));
  }
}

void CapturedCall::data(Sender sender, std::string_view bytes) {
  Half& half = halves_.at(static_cast<size_t>(sender));
  if (foreign_ || ((half.damaged || !saw_headers_) && !is_whole_messages(bytes))) {
    connection_->skipped.add_bytes(names_other_service_ ? Skip::foreign_bytes : Skip::unframed_bytes, bytes.size());
    return;
  }
  std::string_view rest = half.buffer.empty() ? bytes : half.buffer.append(bytes);
  auto size = wire::grpc_message_size(rest);
  for (; size && *size <= rest.size(); size = wire::grpc_message_size(rest)) {
    message(sender, rest.substr(0, *size));
    rest.remove_prefix(*size);
  }
  if (rest.size() != half.buffer.size() || rest.data() != half.buffer.data()) {
    half.buffer = std::string(rest);
  }
  if (size > largest_grpc_message) {
    tracker_.lose_bytes(*connection_);
    lose_data(sender);
  }
}

void CapturedCall::lose_data(Sender sender) {
  Half& half = halves_.at(static_cast<size_t>(sender));
  connection_->skipped.add_bytes(Skip::unframed_bytes, half.buffer.size());
  half = {.damaged = true};
  if (sender == Sender::client) {
    end_request();
  }
}

void CapturedCall::message(Sender sender, std::string_view framed) {
  const std::string_view body = framed.substr(wire::grpc_prefix_bytes);
  message_bytes_ += framed.size();
  Bytes message;
  try {
    message = framed[0] == 0 ? copy_of(body) : Bytes(wire::decompress(body));
  } catch (const DecodeError&) {
    message = copy_of(body);  // The exchange will say that it is malformed.
  }
  if (sender == Sender::client) {
    client_message(std::move(message));
  } else {
    server_message(std::move(message));
  }
}

void CapturedCall::client_message(Bytes message) {
  if (method_.empty()) {
    method_ = guess_method(message.view(), connection_->speaks_rocketmq || !connection_->client_id.empty());
    note_ = "the method is inferred from the message, as the capture lacks some headers";
    foreign_ = method_.empty();
  }
  if (method_ == telemetry_method) {
    const std::string_view command = wire::telemetry_command(message.view());
    begin({.outcome = command == "settings" ? Outcome::open : Outcome::oneway,
           .op = wire::operation_of(command),
           .request = std::move(message)});
  } else if (!foreign_ && exchanges_ == 0) {
    begin({.op = wire::operation_of(method_), .request = std::move(message)});
  } else if (Exchange* given_up = waiting_.empty() ? nullptr : tracker_.find(*connection_, waiting_.front());
             given_up != nullptr && std::exchange(given_up->request_cut, false)) {
    given_up->request = std::move(message);  // The bytes that were lost turn out to be another call's.
  }
}

void CapturedCall::server_message(Bytes message) {
  if (method_.empty() && is_server_command(message.view())) {
    method_ = telemetry_method;
  }
  if (method_ != telemetry_method) {
    end_request();
    if (!waiting_.empty()) {
      tracker_.add_reply(*connection_, waiting_.front(), std::move(message));
    }
    return;
  }
  const std::string_view command = wire::telemetry_command(message.view());
  if (!waiting_.empty() && (command.empty() || command == "settings")) {
    tracker_.add_reply(*connection_, waiting_.front(), std::move(message));
    tracker_.finish(*connection_, waiting_.front(), Outcome::answered);
    waiting_.erase(waiting_.begin());
  } else if (command == "settings" && halves_[0].damaged) {
    connection_->skipped.add_one(Skip::replies_without_request, message.size());
  } else {
    begin({.outcome = Outcome::oneway,
           .from_server = true,
           .op = wire::operation_of(command.empty() ? method_ : command),
           .request = std::move(message)});
  }
}

void CapturedCall::begin(Exchange exchange) {
  if (!connection_->speaks_rocketmq) {
    tracker_.names().add_server(connection_->server, wire::Role::proxy);
  }
  exchange.protocol = wire::Protocol::grpc;
  exchange.method = method_;
  exchange.metadata = metadata_;
  exchange.later_command = method_ == telemetry_method && (exchanges_ > 0 || !saw_headers_);
  exchange.stream = static_cast<int32_t>(stream_);
  exchange.note = note_;
  const uint64_t call = uint64_t{stream_} << 32U | exchanges_;
  exchanges_ += exchange.from_server && exchanges_ == 0 ? 0 : 1;
  if (exchange.outcome == Outcome::open && waiting_.size() < most_waiting_settings) {
    waiting_.push_back(call);
  }
  tracker_.begin(connection_, call, std::move(exchange));
}

// A call is an exchange even if its message was lost, or if it never sent one.
void CapturedCall::end_request() {
  if (exchanges_ == 0 && saw_headers_ && !method_.empty()) {
    const Half& request = halves_[0];
    begin({.op = wire::operation_of(method_), .request_cut = request.damaged || !request.buffer.empty()});
  }
}

void CapturedCall::trailers(const http2::HeaderReader::Block& block) {
  end_request();
  const auto status = to_integer(wire::metadata_value(block.headers, "grpc-status"));
  for (const uint64_t call : waiting_) {
    if (Exchange* exchange = tracker_.find(*connection_, call)) {
      exchange->grpc_status = static_cast<int32_t>(status.value_or(block.complete ? grpc_unknown_status : 0));
      exchange->reply_cut = !status && !block.complete && exchange->replies.empty();
    }
  }
  end(Outcome::answered);
}

void CapturedCall::end(Outcome outcome) {
  end_request();
  if (exchanges_ == 0 && method_.empty() && !names_other_service_) {
    connection_->skipped.add_one(saw_headers_ || foreign_ ? Skip::unknown_calls : Skip::replies_without_request,
                                 message_bytes_);
  }
  const Half& reply = halves_[1];
  for (const uint64_t call : waiting_) {
    if (Exchange* exchange = tracker_.find(*connection_, call); exchange != nullptr && reply.damaged) {
      // Only a receive has more than one reply to lose.
      exchange->reply_cut = exchange->op == "receive" || exchange->replies.empty();
    }
    if (outcome != Outcome::open) {
      tracker_.finish(*connection_, call, outcome);
    }
  }
}

}  // namespace rmqconform::captures
