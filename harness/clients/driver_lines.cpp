#include "harness/clients/driver_lines.hpp"

#include "base/enum_names.hpp"
#include "base/errors.hpp"

namespace rmqconform {

Hello read_hello(const Json& line) {
  constexpr int64_t driver_protocol = 1;
  const Json& hello = member(line, "hello");
  if (integer(hello, "protocol") != driver_protocol || !member(hello, "capabilities").is_array()) {
    throw DecodeError(R"(its first line is not a "hello" with "protocol": 1 and "capabilities")");
  }
  return {text(hello, "client", "unnamed"), text(hello, "version", "unknown"), names_in(member(hello, "capabilities"))};
}

CallAnswer read_call_answer(const Json& line) {
  const Json& result = member(line, "result");
  const Json& error = member(line, "error");
  if (result.is_object() == error.is_object()) {
    return has(line, "unsupported")
               ? CallAnswer{.kind = CallAnswer::Kind::unsupported, .message = text(line, "unsupported")}
               : CallAnswer{.kind = CallAnswer::Kind::driver_error,
                            .message = text(line, "driver_error", "it gave neither a result nor an error")};
  }
  if (result.is_object()) {
    return {.result = result.get_object()};
  }
  return {CallAnswer::Kind::error, {}, text(error, "message"), member(error, "type"), member(error, "code")};
}

Callback read_callback(const Json& line) {
  if (has(line, "driver_error")) {
    return {.kind = Callback::Kind::driver_error, .message = text(line, "driver_error")};
  }
  static const EnumNames<Callback::Kind> kinds("consume execute check sent");
  const auto kind = kinds.find(text(line, "callback"));
  if (!kind) {
    throw DecodeError("it made a callback that does not exist");
  }
  return {*kind, integer(line, "id"), items(line, "messages")};
}

}  // namespace rmqconform
