package rmqconform;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.List;

/** A message that the cluster has. */
public final class StoredMessage extends Fields {
  StoredMessage(Object parsed) {
    super(parsed);
  }

  public String messageId() {
    return text("message_id");
  }

  public String topic() {
    return text("topic");
  }

  /** Null if the body is not text. */
  public String body() {
    return text("body");
  }

  public byte[] bodyBytes() {
    return body() != null
        ? body().getBytes(UTF_8)
        : Base64.getDecoder().decode(text("body_base64"));
  }

  public String tag() {
    return text("tag");
  }

  public List<String> keys() {
    return texts("keys");
  }

  /** Each send, delivery, retry and ack, in words. Only a search by key or id fills it in. */
  public List<String> history() {
    return listOf(get("history"), step -> new Fields(step).text("text"));
  }

  /** One of the application's own properties, or null. */
  public String property(String name) {
    return get("properties") == null ? null : new Fields(get("properties")).text(name);
  }
}
