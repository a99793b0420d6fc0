package rmqconform;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;

/** A message for {@link Cluster#inject}, as in {@code NewMessage.of("Orders", "one").keys("7")}. */
public final class NewMessage {
  final Map<String, Object> arguments = new LinkedHashMap<>();
  private final Map<String, String> properties = new LinkedHashMap<>();

  private NewMessage() {}

  public static NewMessage of(String topic, byte[] body) {
    return new NewMessage()
        .with("topic", topic)
        .with("body_base64", Base64.getEncoder().encodeToString(body));
  }

  public static NewMessage of(String topic, String body) {
    return of(topic, body.getBytes(UTF_8));
  }

  public NewMessage keys(String... keys) {
    return with("keys", keys);
  }

  public NewMessage tag(String tag) {
    return with("tag", tag);
  }

  public NewMessage property(String name, String value) {
    properties.put(name, value);
    return with("properties", properties);
  }

  /** Any other argument of the inject command, such as "queue" or "deliver_at_ms". */
  public NewMessage with(String argument, Object value) {
    arguments.put(argument, value);
    return this;
  }
}
