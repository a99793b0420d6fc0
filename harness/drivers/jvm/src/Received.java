package rmqconform;

import java.util.Base64;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.json.JSONObject;

/** Keeps received message objects, which later calls may name even after their client closed. */
final class Received {
  private static final AtomicLong LAST_REF = new AtomicLong();
  private static final Map<String, Object> MESSAGES = new ConcurrentHashMap<>();

  private Received() {}

  /** Begins the description of a message with the fields that both clients have. */
  static JSONObject describe(
      Object message, byte[] body, Collection<String> keys, Map<String, String> properties) {
    String ref = "m" + LAST_REF.incrementAndGet();
    MESSAGES.put(ref, message);
    JSONObject description = new JSONObject().put("ref", ref);
    if (body != null) {
      description.put("body_base64", Base64.getEncoder().encodeToString(body));
    }
    if (!keys.isEmpty()) {
      description.put("keys", keys);
    }
    if (properties != null && !properties.isEmpty()) {
      description.put("properties", properties);
    }
    return description;
  }

  static <T> T named(Call call, Class<T> type) {
    String ref = call.arguments().text("ref");
    return type.cast(Objects.requireNonNull(MESSAGES.get(ref), "no message has the ref " + ref));
  }
}
