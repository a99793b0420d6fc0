// A gRPC call, through the count of its fields and describe(). The input is a method's name, its request and its reply,
// with 0x1E between them.
#include "base/fuzzing.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/wire/field_count.hpp"

void rmqconform::fuzz(std::string_view input) {
  constexpr char separator = 0x1E;
  Exchange exchange{.protocol = wire::Protocol::grpc, .outcome = Outcome::answered};
  exchange.method = take_part(input, separator);
  exchange.op = wire::operation_of(exchange.method);
  exchange.request = Bytes(std::string(take_part(input, separator)));
  exchange.replies = {Bytes(std::string(input))};
  const Json fields = describe(exchange, Detail::raw);
  summarize(fields);
  compact(fields);

  // Only a long request is counted.
  std::string padded(exchange.request.view());
  padded.resize(4 * wire::max_request_fields);
  wire::limit_request_fields(exchange.method, padded);
}
