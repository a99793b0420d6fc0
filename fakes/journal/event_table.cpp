#include <algorithm>

#include "base/text.hpp"
#include "fakes/journal/field_rows.hpp"

namespace rmqconform {
namespace {

constexpr std::string_view events_of_a_client = "call result delivered processed execute check";

std::vector<Field> own_event_fields() {
  using namespace field_rows;
  constexpr std::string_view of_a_connection = "connected disconnected stream_ended";
  return {
      text_field("event", "").one_of(event_kind_list).fixed(),
      integer_field("seq", "Its place in the order of everything that happened").from(1).fixed(),
      number_field("time_ms", "Since 1970").from(0),
      text_field("step", "The step's name").naming(NameKind::step).of("step call result usage").fixed(),
      text_field("command", "What a `server` step does").naming(NameKind::prose).of("step").fixed(),
      text_field("client", "The client's name").naming(NameKind::client).of(events_of_a_client),
      text_field("kind", "").one_of(client_kind_list).of(events_of_a_client).fixed(),
      text_field("group", "").naming(NameKind::group).of(events_of_a_client).fixed(),
      text_field("call", "").one_of(api_call_list).of("call result").fixed(),
      text_field("mode", "").one_of(send_mode_list).of("call result").fixed(),
      list_field("sent", message_fields(), "What the application sent").of("call result.send result.request").fixed(),
      integer_field("call_seq", "The `seq` of its call").of("result").fixed(),
      number_field("latency_ms", "How long the call took").from(0).of("result"),
      boolean_field("ok", "False if the call threw or returned an error").of("result"),
      text_field("error", "The error's text, followed by that of each cause")
          .naming(NameKind::prose)
          .of("result")
          .result(),
      text_field("error_type", "").of("result").result(),
      Field{"error_code", FieldType::integer}.of("result").result(),
      list_field("receipts", receipt_fields(), "A result also has the first receipt's fields")
          .of("result.send")
          .result(),
      list_field("messages", message_fields(), "").of("result.receive result.request").result(),
      list_field("queues", queue_fields(), "").of("result.queues").result(),
      integer_field("failed", "How many sends failed").from(0).of("result.send_many"),
      integer_field("repeated", "How many asynchronous sends called back twice").from(0).of("result.send_many"),
      integer_field("batch_size", "How many messages the listener got at once").from(1).of("delivered processed"),
      text_field("answer", "What the application's callback answered")
          .one_of("ok fail throw suspend commit rollback unknown")
          .of("processed execute check"),
      text_field("node", "").naming(NameKind::node).of(of_a_connection),
      integer_field("connection", "").of(of_a_connection),
      text_field("client_id", "").of("stream_ended"),
      text_field("by", "Who ended it").one_of("client server").of("disconnected stream_ended"),
      text_field("message", "How the fake failed").naming(NameKind::prose).of("internal_error"),
      integer_field("threads", "Of the operating system").of("usage"),
      integer_field("tasks", "The runtime's threads, goroutines, tasks or timers").of("usage"),
      integer_field("descriptors", "Open files and sockets").of("usage"),
      integer_field("heap_bytes", "Live heap").of("usage"),
      number_field("cpu_percent", "Of one core, during an `idle_ms` step").of("usage"),
  };
}

// An event about one message or receipt has that item's fields as its own.
void add_item_fields(FieldTable& events, const FieldTable& items, std::string_view owners) {
  for (const Field& field : items.fields) {
    std::vector<std::string_view> having = split(owners, ' ');
    std::erase_if(having, [&](std::string_view owner) { return !field.belongs_to(owner); });
    auto known = std::ranges::find(events.fields, field.name, &Field::name);
    if (having.empty()) {
      continue;
    }
    if (known == events.fields.end()) {
      known = events.fields.insert(known, field);
      known->owners.clear();
      known->non_owners.clear();
      known->protocol.reset();
    }
    known->type = known->type == FieldType::any ? FieldType::integer : known->type;
    known->shows_result = known->shows_result || field.shows_result;
    std::ranges::copy(having, std::back_inserter(known->owners));
  }
}

}  // namespace

const FieldTable& event_fields() {
  static const FieldTable table = [] {
    FieldTable events{"Events", own_event_fields()};
    add_item_fields(events, message_fields(), "delivered processed execute check");
    add_item_fields(events, receipt_fields(), "result.send");
    const FieldTable named{"", {*message_fields().find("message_id"), *message_fields().find("body")}};
    add_item_fields(events, named, "call result.ack result.change_invisible result.reply result.recall result.edit");
    return events;
  }();
  return table;
}

}  // namespace rmqconform
