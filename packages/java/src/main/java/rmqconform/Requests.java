package rmqconform;

import java.util.LinkedHashMap;
import java.util.Map;

/** Picks requests from the journal, as in {@code Requests.of("send").where("status", "OK")}. */
public final class Requests {
  final Map<String, Object> pattern = new LinkedHashMap<>();

  private Requests() {}

  public static Requests all() {
    return new Requests();
  }

  public static Requests of(String operation) {
    return all().where("op", operation);
  }

  /** The value is text, a number, a boolean, a list of choices, or a map with an operator. */
  public Requests where(String field, Object value) {
    pattern.put(field, value);
    return this;
  }
}
