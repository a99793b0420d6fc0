package rmqconform;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.json.JSONObject;

/** A JSON object from the harness. It remembers what was read, so that nothing is ignored. */
final class Fields {
  /** Hands a value to the client, which may refuse it. */
  interface Setter<T> {
    void set(T value) throws Exception;
  }

  private final JSONObject json;
  private final Set<String> read = ConcurrentHashMap.newKeySet();

  Fields(JSONObject json) {
    this.json = json;
  }

  boolean has(String key) {
    return !json.isNull(key);
  }

  String text(String key) {
    return json.getString(note(key));
  }

  int integer(String key) {
    return json.getBigDecimal(note(key)).intValueExact();
  }

  int integer(String key, int absent) {
    return has(key) ? integer(key) : absent;
  }

  long number(String key) {
    return json.getLong(note(key));
  }

  Object value(String key) {
    return json.get(note(key));
  }

  Duration duration(String key) {
    return Duration.ofMillis(number(key));
  }

  /** False when absent. */
  boolean flag(String key) {
    return has(key) && json.getBoolean(note(key));
  }

  byte[] body() {
    return Base64.getDecoder().decode(text("body_base64"));
  }

  /** Empty when absent, like the collections below. */
  Fields object(String key) {
    return new Fields(has(key) ? json.getJSONObject(note(key)) : new JSONObject());
  }

  List<Fields> objects(String key) {
    return list(key, element -> new Fields((JSONObject) element));
  }

  List<String> texts(String key) {
    return list(key, String.class::cast);
  }

  Map<String, String> textMap(String key) {
    Fields entries = object(key);
    return entries.json.keySet().stream().collect(Collectors.toMap(name -> name, entries::text));
  }

  void ifText(String key, Setter<String> setter) throws Exception {
    ifPresent(key, this::text, setter);
  }

  void ifInteger(String key, Setter<Integer> setter) throws Exception {
    ifPresent(key, this::integer, setter);
  }

  <T> void ifPresent(String key, Function<String, T> reader, Setter<T> setter) throws Exception {
    if (has(key)) {
      setter.set(reader.apply(key));
    }
  }

  /** Accepts a field that the caller need not read. */
  void allow(String key) {
    note(key);
  }

  /** The fields that differ from those of an earlier message, and of properties the entries. */
  Fields changesSince(Fields earlier) {
    if (!json.keySet().containsAll(earlier.json.keySet())) {
      throw new Unsupported("removing a field or a property from a reused message");
    }
    JSONObject changes = new JSONObject();
    for (String key : json.keySet()) {
      if (!same(json.get(key), earlier.json.opt(key))) {
        boolean byEntry = key.equals("properties") && json.get(key) instanceof JSONObject;
        changes.put(
            key, byEntry ? object(key).changesSince(earlier.object(key)).json : json.get(key));
      }
    }
    return new Fields(changes);
  }

  /** Compares two JSON values by content. Either may be null. */
  static boolean same(Object one, Object other) {
    return new JSONObject().put("value", one).similar(new JSONObject().put("value", other));
  }

  /** Refuses whatever was not read. An option that is false asks for nothing. */
  void refuseUnread(String what) {
    Set<String> unread = new TreeSet<>(json.keySet());
    unread.removeIf(key -> read.contains(key) || !has(key) || Boolean.FALSE.equals(json.get(key)));
    if (!unread.isEmpty()) {
      throw new Unsupported("the " + what + " " + String.join(", ", unread));
    }
  }

  private <T> List<T> list(String key, Function<Object, T> convert) {
    List<T> elements = new ArrayList<>();
    if (has(key)) {
      json.getJSONArray(note(key)).forEach(element -> elements.add(convert.apply(element)));
    }
    return elements;
  }

  private String note(String key) {
    read.add(key);
    return key;
  }
}
