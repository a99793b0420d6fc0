package rmqconform;

import java.util.Set;

/** A topic and its filter. Without an expression it takes every message. */
record Subscription(String topic, String expression, boolean sql) {
  static Subscription of(Fields fields) {
    String filter = fields.has("filter") ? fields.text("filter") : "tag";
    if (!Set.of("tag", "sql").contains(filter)) {
      throw new IllegalArgumentException("a filter is tag or sql, not " + filter);
    }
    String expression = fields.has("expression") ? fields.text("expression") : "*";
    return new Subscription(fields.text("topic"), expression, filter.equals("sql"));
  }
}
