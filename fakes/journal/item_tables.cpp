// The fields of the items that exchanges and events share.
#include "fakes/journal/field_rows.hpp"

namespace rmqconform {

const FieldTable& message_fields() {
  using namespace field_rows;
  constexpr std::string_view only_sent = "send send_reply call result.send";
  static const FieldTable table{
      "Messages",
      {text_field("message_id",
                  "The client's id. A delivery of a message that was sent without one has the offset id."),
       text_field("topic", "").naming(NameKind::topic),
       text_field("body", "After decompression. Present only if it is text of at most 256 bytes.")
           .naming(NameKind::content),
       integer_field("body_size", "In bytes, after decompression").from(0),
       text_field("body_hash", "A short hash of the body, after decompression"),
       text_field("compression", "").one_of("zlib gzip lz4 zstd").result(),
       text_field("tag", "").naming(NameKind::content),
       text_field("keys", "").naming(NameKind::content).list(),
       Field{"properties", FieldType::map, "The application's own"},
       integer_field("flag", "").only(remoting),
       text_field("type", "").one_of(message_types),
       boolean_field("transactional", ""),
       text_field("message_group", "").naming(NameKind::content),
       text_field("lite_topic", "").naming(NameKind::content),
       integer_field("delay_level", "").only(remoting).result(),
       integer_field("deliver_at_ms", "").result(),
       integer_field("priority", ""),
       integer_field("born_ms", ""),
       text_field("original_topic", "For a message from a retry topic").naming(NameKind::topic).only(remoting).result(),
       text_field("malformed", "Why the body could not be decompressed").naming(NameKind::prose).result(),
       text_field("broker", "As the client reports it").naming(NameKind::broker).except(only_sent),
       Field{"queue", FieldType::any, "A number. In a call's `sent`, the `broker` and `queue` that the step named."}
           .except("send send_reply"),
       integer_field("queue_offset", "").except(only_sent),
       integer_field("log_offset", "The place in the broker's commit log").except(only_sent),
       text_field("offset_message_id", "").except(only_sent),
       text_field("batch_id",
                  "A 4.9 broker stores a batch's id with each message. Clients show it as the message's id.")
           .of("receive delivered processed")
           .only(remoting),
       integer_field("attempt", "Counts from 1").except(only_sent),
       text_field("receipt_handle", "For remoting POP, the handle that a client builds from the reply")
           .of("receive verify_message check_transaction"),
       text_field("ref", "The driver's name for the message object").of("delivered processed execute check result"),
       boolean_field("corrupted", "The client marks it as corrupted").of("delivered processed check result").result()}};
  return table;
}

const FieldTable& receipt_fields() {
  using namespace field_rows;
  static const FieldTable table{
      "Receipts",
      {text_field("status", "").naming(NameKind::status).result(), text_field("message_id", "").result(),
       text_field("offset_message_id", "").result(), text_field("topic", "").naming(NameKind::topic).of("result"),
       text_field("broker", "").naming(NameKind::broker).of("result"), integer_field("queue", "").result(),
       integer_field("queue_offset", "").result(), integer_field("log_offset", "").except("result").only(remoting),
       text_field("transaction_id", "").result(), text_field("recall_handle", "").result()}};
  return table;
}

const FieldTable& queue_fields() {
  using namespace field_rows;
  constexpr std::string_view routed = "route assignment";
  static const FieldTable table{
      "Queues",
      {text_field("topic", "").naming(NameKind::topic).except("route"),
       text_field("broker", "").naming(NameKind::broker), integer_field("queue", ""),
       boolean_field("readable", "").of(routed), boolean_field("writable", "").of(routed),
       boolean_field("master", "").of(routed), text_field("address", "").of(routed),
       text_field("types", "The message types that it accepts").one_of(message_types).of(routed).only(grpc).list(),
       text_field("mode", "").one_of("pull pop").of("assignment").only(remoting)}};
  return table;
}

}  // namespace rmqconform
