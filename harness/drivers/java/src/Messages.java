package rmqconform;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.Objects;
import org.apache.rocketmq.client.apis.message.Message;
import org.apache.rocketmq.client.apis.message.MessageBuilder;
import org.apache.rocketmq.client.apis.message.MessageView;
import org.json.JSONObject;

/** Converts messages between the driver protocol and the client. */
final class Messages {
  private Messages() {}

  static Message build(Fields fields) throws Exception {
    byte[] buffer = fields.body().clone();
    MessageBuilder builder =
        Api.SERVICES.newMessageBuilder().setTopic(fields.text("topic")).setBody(buffer);
    fields.ifText("tag", builder::setTag);
    fields.ifPresent("keys", fields::texts, keys -> builder.setKeys(keys.toArray(String[]::new)));
    fields.textMap("properties").forEach(builder::addProperty);
    fields.ifText("message_group", builder::setMessageGroup);
    fields.ifPresent("deliver_at_ms", fields::number, builder::setDeliveryTimestamp);
    fields.ifText("lite_topic", name -> Api.MESSAGE_BUILDER.call(builder, "setLiteTopic", name));
    fields.ifInteger("priority", level -> Api.MESSAGE_BUILDER.call(builder, "setPriority", level));
    fields.refuseUnread("message field");
    Message message = builder.build();
    // Like an application, this reuses its buffer. The API promises that setBody makes a copy.
    Arrays.fill(buffer, (byte) 0);
    return message;
  }

  static byte[] body(MessageView message) {
    ByteBuffer buffer = message.getBody();
    byte[] body = new byte[buffer.remaining()];
    // Like an application, this uses the buffer up. Each call of getBody must give a fresh one.
    buffer.get(body);
    return body;
  }

  static JSONObject describe(MessageView message) {
    return Sdk.describeContent(body(message), message.getKeys(), message.getProperties())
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

  /** A view has no setters. This changes what its getters return, which should be copies. */
  static void edit(MessageView message, Fields changes) {
    ByteBuffer buffer = message.getBody().duplicate();
    if (changes.has("body_base64") && !buffer.isReadOnly()) {
      byte[] body = changes.body();
      buffer.put(body, 0, Math.min(body.length, buffer.remaining()));
    }
    if (changes.has("keys")) {
      Collection<String> keys = message.getKeys();
      unlessImmutable(keys::clear);
      unlessImmutable(() -> keys.addAll(changes.texts("keys")));
    }
    unlessImmutable(() -> message.getProperties().putAll(changes.textMap("properties")));
  }

  private static void unlessImmutable(Runnable change) {
    try {
      change.run();
    } catch (UnsupportedOperationException immutable) {
      return;
    }
  }
}
