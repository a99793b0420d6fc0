package rmqconform;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.apache.rocketmq.client.apis.message.Message;
import org.apache.rocketmq.client.apis.message.MessageBuilder;
import org.apache.rocketmq.client.apis.message.MessageView;
import org.json.JSONObject;

/** Converts messages between the driver protocol and the client. */
final class Messages {
  private Messages() {}

  static Message build(Fields fields) throws Exception {
    MessageBuilder builder =
        Api.SERVICES.newMessageBuilder().setTopic(fields.text("topic")).setBody(fields.body());
    fields.ifText("tag", builder::setTag);
    fields.ifPresent("keys", fields::texts, keys -> builder.setKeys(keys.toArray(String[]::new)));
    fields.textMap("properties").forEach(builder::addProperty);
    fields.ifText("message_group", builder::setMessageGroup);
    fields.ifPresent("deliver_at_ms", fields::number, builder::setDeliveryTimestamp);
    fields.ifText("lite_topic", name -> Api.MESSAGE_BUILDER.call(builder, "setLiteTopic", name));
    fields.ifInteger("priority", level -> Api.MESSAGE_BUILDER.call(builder, "setPriority", level));
    fields.refuseUnread("message field");
    return builder.build();
  }

  static JSONObject describe(MessageView message) {
    ByteBuffer buffer = message.getBody();
    byte[] body = new byte[buffer.remaining()];
    buffer.duplicate().get(body);
    return Received.describe(message, body, message.getKeys(), message.getProperties())
        .put("message_id", Objects.toString(message.getMessageId(), null))
        .put("topic", message.getTopic())
        .put("tag", message.getTag().orElse(null))
        .put("message_group", message.getMessageGroup().orElse(null))
        .put("deliver_at_ms", message.getDeliveryTimestamp().orElse(null))
        .put("lite_topic", Api.MESSAGE_VIEW.read(message, "getLiteTopic"))
        .put("priority", Api.MESSAGE_VIEW.read(message, "getPriority"))
        .put("attempt", message.getDeliveryAttempt())
        .put("born_ms", message.getBornTimestamp());
  }

  static List<JSONObject> describeAll(List<?> messages) {
    return messages.stream().map(MessageView.class::cast).map(Messages::describe).toList();
  }
}
