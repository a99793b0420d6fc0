package rmqconform;

import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.json.JSONObject;

/** One client library, as the shared code sees it. */
interface Sdk {
  /** The name that {@code --client} takes. */
  String name();

  /** The Maven module whose version the greeting reports. */
  String module();

  /** The capabilities of every build that the driver compiles against. */
  List<String> fixedCapabilities();

  /** The other capabilities, each with whether this build has it. */
  Map<String, Boolean> probedCapabilities();

  default Set<String> capabilities() {
    Set<String> names = new TreeSet<>(fixedCapabilities());
    names.addAll(List.of("exit", "usage", "bulk", "default_identity", "acting"));
    probedCapabilities().entrySet().stream()
        .filter(Map.Entry::getValue)
        .forEach(probe -> names.add(probe.getKey()));
    return names;
  }

  /** Builds the client that a {@code start} call describes. */
  Client build(Fields request, Fields options, Session session) throws Exception;

  /** The fields of a received message. */
  JSONObject describe(Object message);

  byte[] body(Object message);

  /** Changes a received message in place, as far as the client allows. */
  void edit(Object message, Fields changes) throws Exception;

  /** Begins the description of a message with the fields that both clients have. */
  static JSONObject describeContent(
      byte[] body, Collection<String> keys, Map<String, String> properties) {
    JSONObject description = new JSONObject();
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

  /** The numeric code of this error alone, not of its causes. */
  Optional<Integer> code(Throwable error);
}
