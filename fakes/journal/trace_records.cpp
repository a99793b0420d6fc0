#include "fakes/journal/trace_records.hpp"

#include <boost/algorithm/string/split.hpp>

#include "base/text.hpp"
#include "fakes/journal/field_writers.hpp"
#include "fakes/wire/compression.hpp"
#include "fakes/wire/remoting.hpp"

namespace rmqconform {

void describe_traces(JsonObject& fields, const Exchange& exchange) {
  constexpr size_t most_records = 10'000;
  const Json* topic = exchange.op == "send" ? fields.if_contains("topic") : nullptr;
  if (topic == nullptr || as_text(*topic) != trace_topic || exchange.protocol != wire::Protocol::remoting ||
      exchange.request_cut || fields.contains("malformed") || !fields.contains("messages") ||
      has(fields.at("messages").at(0), "malformed") || fields.at("batch") == true) {
    return;
  }
  std::string body(wire::decode_frame(exchange.request).body.view());
  if (has(fields.at("messages").at(0), "compression")) {
    body = wire::decompress(body);
  }
  JsonArray records;
  for (const std::string_view record : split(body, '\x02')) {
    std::vector<std::string> parts;
    boost::split(parts, record, [](char letter) { return letter == '\x01'; });
    const size_t id_column = parts[0] == "SubAfter" ? 2 : 5;
    if (parts.size() > id_column && records.size() < most_records) {
      records.push_back(JsonObject{{"type", parts[0]}, {"message_id", parts[id_column]}});
    }
  }
  field_writers::put_filled(fields, "traces", std::move(records));
}

}  // namespace rmqconform
