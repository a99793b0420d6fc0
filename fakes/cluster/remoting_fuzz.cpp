// Remoting frames, through the codec, loose JSON and describe(), and to a live broker and NameServer. The input is four
// parts with 0x1E between them: a request's header and body, and its reply's. No length has to be guessed that way.
#include "base/errors.hpp"
#include "base/fuzzing.hpp"
#include "fakes/cluster/cluster.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/probe/remoting_client.hpp"
#include "fakes/wire/binary.hpp"

namespace rmqconform {
namespace {

Bytes take_frame(std::string_view& input) {
  constexpr char separator = 0x1E;
  const std::string_view header = take_part(input, separator);
  std::string content;
  wire::append_sized<uint32_t>(content, header);
  content[0] = static_cast<char>(header.starts_with('{') ? wire::HeaderCodec::json : wire::HeaderCodec::binary);
  std::string frame;
  wire::append_sized<uint32_t>(frame, content.append(take_part(input, separator)));
  return Bytes(std::move(frame));
}

void serve(wire::Frame request) {
  static Cluster cluster({.description = parse_json(R"({"auto_create_topics": true})")});
  static probe::RemotingClient broker(cluster.brokers().front());
  static probe::RemotingClient nameserver(cluster.nameserver());
  for (probe::RemotingClient* client : {&broker, &nameserver}) {
    const int32_t opaque = client->send(request);
    // The request may be held or oneway. What comes before this one's reply is of no interest.
    const int32_t last = client->send(probe::route_request("Absent"));
    for (wire::Frame frame{.opaque = opaque}; !frame.is_reply || frame.opaque != last;) {
      frame = client->next();
    }
  }
  for (const Event& event : cluster.journal().since(0).events) {
    insist(text(event.fields, "event") != "internal_error", ("the fake is sound: " + compact(event.fields)).c_str());
  }
  // A few requests in a row reach more than one alone does.
  if (static uint64_t served = 0; ++served % 64 == 0) {
    cluster.end_polls();
    cluster.command("reset");
  }
}

}  // namespace

void fuzz(std::string_view input) {
  Exchange exchange{.outcome = Outcome::answered, .request = Bytes(std::string(input))};
  describe(exchange);
  exchange.request = take_frame(input);
  exchange.replies = {take_frame(input)};
  wire::Frame request;
  try {
    request = wire::decode_frame(exchange.request);
  } catch (const DecodeError&) {
    return;
  }
  exchange.op = wire::operation_of(request.code);
  const Json fields = describe(exchange, Detail::raw);
  summarize(fields);
  compact(fields);

  const wire::Frame again = wire::decode_frame(Bytes(wire::encode_frame(request)));
  insist(again.code == request.code && again.opaque == request.opaque && again.body.view() == request.body.view(),
         "a frame survives being written");
  request.is_reply = false;
  serve(std::move(request));
}

}  // namespace rmqconform
