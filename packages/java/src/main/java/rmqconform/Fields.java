package rmqconform;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A JSON object from the control API. */
public class Fields {
  private final Map<?, ?> values;

  Fields(Object parsed) {
    values = (Map<?, ?>) parsed;
  }

  /** A String, Long, Double, Boolean, List or Map. Null if the field is absent. */
  public Object get(String name) {
    return values.get(name);
  }

  /** Null if the field is absent. */
  public String text(String name) {
    return (String) get(name);
  }

  /** Throws if the field is absent. */
  public long number(String name) {
    if (!(get(name) instanceof Number)) {
      throw new IllegalArgumentException("there is no number \"" + name + "\" in " + this);
    }
    return ((Number) get(name)).longValue();
  }

  /** Empty if the field is absent. */
  public List<String> texts(String name) {
    return listOf(get(name), String.class::cast);
  }

  static <T> List<T> listOf(Object parsed, Function<Object, T> convert) {
    List<?> items = parsed == null ? Collections.emptyList() : (List<?>) parsed;
    return items.stream().map(convert).collect(Collectors.toList());
  }

  @Override
  public String toString() {
    return ControlApi.json(values);
  }
}
