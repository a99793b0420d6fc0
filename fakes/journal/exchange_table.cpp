#include "fakes/journal/field_rows.hpp"
#include "fakes/journal/grpc_schema.hpp"

namespace rmqconform {
namespace {

using namespace field_rows;

const FieldTable& entry_fields() {
  static const FieldTable table{
      "Entries of an ack",
      {text_field("message_id", "").only(grpc), text_field("receipt_handle", ""),
       text_field("lite_topic", "").naming(NameKind::content), text_field("broker", "").naming(NameKind::broker),
       integer_field("queue", ""), integer_field("queue_offset", ""),
       text_field("status", "From the reply").naming(NameKind::status).result()}};
  return table;
}

const FieldTable& subscription_fields() {
  static const FieldTable table{"Subscriptions",
                                {text_field("topic", "").naming(NameKind::topic), text_field("expression", ""),
                                 text_field("filter", "").one_of("tag sql")}};
  return table;
}

const FieldTable& consumer_fields() {
  static const FieldTable table{
      "Consumers of a heartbeat",
      {text_field("group", "").naming(NameKind::group),
       text_field("consume_type", "").one_of("CONSUME_ACTIVELY CONSUME_PASSIVELY CONSUME_POP"),
       boolean_field("broadcast", ""),
       text_field("start_from", "")
           .one_of("CONSUME_FROM_LAST_OFFSET CONSUME_FROM_FIRST_OFFSET CONSUME_FROM_TIMESTAMP CONSUME_FROM_MIN_OFFSET "
                   "CONSUME_FROM_MAX_OFFSET CONSUME_FROM_LAST_OFFSET_AND_FROM_MIN_WHEN_BOOT_FIRST"),
       list_field("subscriptions", subscription_fields(), "")}};
  return table;
}

const FieldTable& offset_option_fields() {
  static const FieldTable table{"The offset option of a lite subscription",
                                {text_field("policy", "").one_of("min max last"), integer_field("offset", ""),
                                 integer_field("tail", ""), integer_field("timestamp_ms", "")}};
  return table;
}

const FieldTable& trace_fields() {
  static const FieldTable table{
      "Trace records", {text_field("type", "Such as `Pub`, `SubBefore` or `SubAfter`"), text_field("message_id", "")}};
  return table;
}

std::vector<Field> common_fields() {
  constexpr std::string_view without_topic = "heartbeat settings unregister members members_changed lock unlock";
  constexpr std::string_view without_queue =
      "heartbeat settings unregister members members_changed lock unlock route assignment send_back end_transaction "
      "sync_lite recall";
  Field method = text_field("method", "Of a Telemetry stream, only the first command has it").only(grpc).fixed();
  method.values = grpc_method_names();
  Field command = text_field("command", "Each Telemetry command is an exchange. This is its kind.").only(grpc).fixed();
  command.values = telemetry_command_names();
  return {
      integer_field("seq", "The request's place in the order of everything that happened").from(1).fixed(),
      integer_field("reply_seq", "The place of its end").from(1).result(),
      number_field("time_ms", "When the request came, since 1970").from(0),
      number_field("latency_ms", "How long the reply took").from(0).result(),
      text_field("protocol", "").one_of("remoting grpc").fixed(),
      text_field("op", "The operation").naming(NameKind::operation).fixed(),
      integer_field("code", "The request code").only(remoting),
      text_field("name", "The request code's name, such as `SEND_MESSAGE_V2`").only(remoting),
      std::move(method),
      std::move(command),
      text_field("from", "Who made the request").one_of("client server").fixed(),
      text_field("node", "The server, such as `broker-a` or `proxy-2`").naming(NameKind::node),
      integer_field("connection", "The connection's number").from(0),
      boolean_field("tls", ""),
      text_field("client_address", ""),
      text_field("server_address", ""),
      text_field("client_id", "If this request names it"),
      text_field("language", "Such as `JAVA`"),
      Field{"version", FieldType::any, "A number on remoting, and text on gRPC"},
      text_field("outcome", "").one_of("open answered oneway dropped closed reset cancelled malformed"),
      text_field("status", "The reply's status. An exchange that was not `answered` may have that of its unsent reply.")
          .naming(NameKind::status)
          .result(),
      integer_field("status_code", "The status as this protocol's number").result(),
      text_field("remark", "The status's text").naming(NameKind::prose).result(),
      text_field("grpc_status", "The transport status, if it is not OK. Then there is no `status`.")
          .naming(NameKind::grpc_status)
          .result(),
      text_field("topic", "On remoting, a namespace is a prefix of it").naming(NameKind::topic).except(without_topic),
      text_field("group", "Likewise").naming(NameKind::group).except("route"),
      text_field("namespace", ""),
      text_field("broker", "On remoting, the node's broker name. On gRPC, the broker of the queue or the handle.")
          .naming(NameKind::broker)
          .except("route settings"),
      integer_field("queue", "").except(without_queue),
      text_field("access_key", "The key that the request is signed with"),
      integer_field("timeout_ms", "The call's deadline").only(grpc),
      text_field("faults", "The ids of the rules that acted on it").naming(NameKind::rule).list().result(),
      boolean_field("gap", "True for a request that the fake does not implement").result(),
      text_field("malformed", "What could not be decoded. It starts with `request:` or `reply:`.")
          .naming(NameKind::prose)
          .result(),
      text_field("incomplete", "The part that a capture lacks. That part's fields are absent.")
          .one_of("request reply")
          .result(),
      text_field("note", "Anything else to know").naming(NameKind::prose).result(),
      Field{"request", FieldType::raw, "The request in the protocol's own form, without message bodies"},
      Field{"reply", FieldType::raw, "Likewise. The reply of a gRPC stream is a list."},
      Field{"metadata", FieldType::raw, "The call's headers"}.only(grpc),
  };
}

std::vector<Field> operation_fields() {
  constexpr std::string_view sends = "send send_reply";
  constexpr std::string_view by_handle = "ack change_invisible dead_letter";
  constexpr std::string_view transactions = "end_transaction check_transaction";
  return {
      list_field("messages", message_fields(), "").of(sends).of("receive check_transaction verify_message").result(),
      text_field("message_id", "Of the first message or entry")
          .of(sends)
          .of(by_handle)
          .of(transactions)
          .of("send_back recall verify_message"),
      text_field("body", "Of the first message").naming(NameKind::content).of(sends),
      text_field("tag", "Of the first message").naming(NameKind::content).of(sends),
      text_field("lite_topic", "Of the first message or entry")
          .naming(NameKind::content)
          .of(sends)
          .of(by_handle)
          .of("unsubscribe_lite"),
      boolean_field("batch", "").of(sends),
      list_field("receipts", receipt_fields(), "A remoting batch has one for each message").of(sends).result(),
      list_field("traces", trace_fields(), "Of a send to the trace topic").of("send").only(remoting).result(),
      text_field("mode", "").one_of("pull pop").of("receive"),
      integer_field("offset", "Where a pull starts, or the offset in the reply")
          .of("receive query_offset max_offset min_offset search_offset")
          .result(),
      integer_field("next_offset", "").of("receive").result(),
      integer_field("min_offset", "Of the queue, from the reply").of("receive").only(remoting).result(),
      integer_field("max_offset", "Likewise").of("receive").only(remoting).result(),
      integer_field("suggested_broker_id", "Where the next pull should go").of("receive").only(remoting).result(),
      integer_field("commit_offset", "A pull has it only if it asks the broker to commit")
          .of("receive commit")
          .result(),
      integer_field("max", "The most messages that it asks for").of("receive"),
      text_field("expression", "").of("receive").result(),
      text_field("filter", "").one_of("tag sql").of("receive").result(),
      integer_field("invisible_ms", "").of("receive change_invisible").result(),
      integer_field("poll_ms", "A pull has it only if it may be held").of("receive").result(),
      text_field("attempt_id", "").of("receive").result(),
      boolean_field("auto_renew", "").of("receive").only(grpc),
      list_field("entries", entry_fields(), "").of("ack"),
      text_field("batch_hash", "A short hash of a batch of acks, also if its entries cannot be read")
          .of("ack")
          .only(remoting),
      text_field("receipt_handle", "Of the first entry").of(by_handle),
      text_field("new_receipt_handle", "").of("change_invisible").result(),
      integer_field("queue_offset", "").of(by_handle).of(transactions),
      boolean_field("suspend", "").of("change_invisible"),
      integer_field("log_offset", "").of("send_back").of(transactions).only(remoting),
      integer_field("delay_level", "").of("send_back"),
      integer_field("max_retries", "").of("send_back"),
      integer_field("attempt", "").of("dead_letter"),
      integer_field("timestamp_ms", "").of("search_offset"),
      list_field("queues", queue_fields(), "").of("route assignment lock unlock").result(),
      list_field("granted", queue_fields(), "").of("lock").result(),
      text_field("members", "Client ids").of("members").list().result(),
      text_field("producers", "Group names").naming(NameKind::group).of("heartbeat").only(remoting).list().result(),
      list_field("consumers", consumer_fields(), "").of("heartbeat").only(remoting).result(),
      text_field("kind", "The kind of client").one_of(client_kind_list).of("heartbeat settings").only(grpc),
      text_field("topics", "").naming(NameKind::topic).of("settings").list().result(),
      list_field("subscriptions", subscription_fields(), "").of("settings").result(),
      integer_field("request_timeout_ms", "").of("settings"),
      text_field("transaction_id", "").of(transactions),
      text_field("resolution", "").one_of("commit rollback unknown").of("end_transaction"),
      boolean_field("from_check", "").of("end_transaction"),
      text_field("action", "").one_of("PARTIAL_ADD PARTIAL_REMOVE COMPLETE_ADD COMPLETE_REMOVE").of("sync_lite"),
      text_field("lite_topics", "").naming(NameKind::content).of("sync_lite").list().result(),
      Field{"offset_option", FieldType::record}.holding(offset_option_fields()).of("sync_lite").result(),
      text_field("recall_handle", "").of("recall"),
      text_field("nonce", "").of("verify_message verify_result stack_trace stack_trace_result reconnect").only(grpc),
  };
}

}  // namespace

const FieldTable& exchange_fields() {
  static const FieldTable table = [] {
    FieldTable all{"Exchanges", common_fields()};
    std::ranges::move(operation_fields(), std::back_inserter(all.fields));
    return all;
  }();
  return table;
}

}  // namespace rmqconform
