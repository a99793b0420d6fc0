package rmqconform;

import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageClientExt;
import org.apache.rocketmq.common.message.MessageConst;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.common.message.MessageQueue;
import org.json.JSONObject;

/** Converts messages, receipts and queues between the driver protocol and the client. */
final class Messages {
  private Messages() {}

  /** The caller has read the fields that choose a queue, if its kind of send can take them. */
  static Message build(Fields fields) throws Exception {
    Message message = new Message(fields.text("topic"), fields.body());
    setOptionalFields(message, fields);
    fields.refuseUnread("message field");
    return message;
  }

  /** The message of a send that is not a batch: a new one, or the reused one. */
  static Message toSend(Call call, Message built) throws Exception {
    return call.messageToSend(built, Message.class, Messages::update);
  }

  static void edit(Message message, Fields changes) throws Exception {
    if (changes.has("body_base64")) {
      byte[] old = body(message);
      byte[] body = changes.body();
      System.arraycopy(body, 0, old, 0, Math.min(body.length, old.length));
    }
    update(message, changes);
  }

  static byte[] body(Message message) {
    return Objects.requireNonNullElse(message.getBody(), new byte[0]);
  }

  private static void update(Message message, Fields changes) throws Exception {
    changes.ifText("topic", message::setTopic);
    if (changes.has("body_base64")) {
      message.setBody(changes.body());
    }
    setOptionalFields(message, changes);
  }

  private static void setOptionalFields(Message message, Fields fields) throws Exception {
    fields.ifText("tag", message::setTags);
    fields.<List<String>>ifPresent("keys", fields::texts, message::setKeys);
    fields.textMap("properties").forEach(message::putUserProperty);
    fields.ifInteger("flag", message::setFlag);
    fields.ifInteger("delay_level", message::setDelayTimeLevel);
    fields.ifPresent(
        "deliver_at_ms",
        fields::number,
        time -> Api.MESSAGE.call(message, "setDeliverTimeMs", time));
    fields.ifInteger("priority", level -> Api.MESSAGE.call(message, "setPriority", level));
  }

  static JSONObject describe(Message message) {
    List<String> keys =
        message.getKeys() == null
            ? List.of()
            : List.of(message.getKeys().split(MessageConst.KEY_SEPARATOR));
    JSONObject description =
        Sdk.describeContent(message.getBody(), keys, message.getProperties())
            .put("topic", message.getTopic())
            .put("tag", message.getTags())
            .put("flag", message.getFlag());
    // In some releases the getter throws if the message has no delivery time.
    if (message.getProperty("TIMER_DELIVER_MS") != null) {
      description.put("deliver_at_ms", Api.MESSAGE.read(message, "getDeliverTimeMs"));
    }
    if (Api.MESSAGE.read(message, "getPriority") instanceof Integer priority && priority >= 0) {
      description.put("priority", priority);
    }
    if (message instanceof MessageExt stored) {
      description
          .put("message_id", stored.getMsgId())
          .put("attempt", stored.getReconsumeTimes() + 1)
          .put("born_ms", stored.getBornTimestamp())
          .put("broker", stored.getBrokerName())
          .put("queue", stored.getQueueId())
          .put("queue_offset", stored.getQueueOffset());
    }
    if (message instanceof MessageClientExt decoded) {
      description.put("offset_message_id", decoded.getOffsetMsgId());
    }
    return description;
  }

  static List<JSONObject> receipts(SendResult result) {
    if (result == null) {
      return List.of();
    }
    MessageQueue queue = result.getMessageQueue();
    return List.of(
        (queue == null ? new JSONObject() : describeQueue(queue))
            .put("status", Objects.toString(result.getSendStatus(), null))
            .put("message_id", result.getMsgId())
            .put("offset_message_id", result.getOffsetMsgId())
            .put("queue_offset", result.getQueueOffset())
            .put("transaction_id", result.getTransactionId())
            .put("recall_handle", Api.SEND_RESULT.read(result, "getRecallHandle")));
  }

  static MessageQueue queue(String topic, Fields place) {
    return new MessageQueue(topic, place.text("broker"), place.integer("queue"));
  }

  static List<JSONObject> describeQueues(Collection<MessageQueue> queues) {
    return DriverFault.converting(() -> queues.stream().map(Messages::describeQueue).toList());
  }

  private static JSONObject describeQueue(MessageQueue queue) {
    return new JSONObject()
        .put("topic", queue.getTopic())
        .put("broker", queue.getBrokerName())
        .put("queue", queue.getQueueId());
  }
}
