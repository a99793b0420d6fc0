package rmqconform;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;

/** What goes wrong, and when, as in {@code FaultRule.on("send").times(1).status("SYSTEM_BUSY")}. */
public final class FaultRule {
  final Map<String, Object> rule = new LinkedHashMap<>();
  private final Requests requests = Requests.all();
  private final Map<String, Object> actions = new LinkedHashMap<>();

  private FaultRule() {}

  /** Operations such as "send", "receive" and "route", or "*". */
  public static FaultRule on(String... operations) {
    return new FaultRule().set("on", operations);
  }

  /** Acts only on requests with this value, as in {@code where("topic", "Orders")}. */
  public FaultRule where(String field, Object value) {
    return set("where", requests.where(field, value).pattern);
  }

  /** Lets this many requests pass first. */
  public FaultRule skip(int count) {
    return set("skip", count);
  }

  /** Acts this many times. By default it acts every time. */
  public FaultRule times(int count) {
    return set("times", count);
  }

  public FaultRule chance(double probability) {
    return set("chance", probability);
  }

  /** Answers with this status, such as "SYSTEM_BUSY". */
  public FaultRule status(String name) {
    return action("status", name);
  }

  /** The broker handles the request first, and the other actions apply to its reply. */
  public FaultRule store() {
    return action("store", true);
  }

  /** Gives no reply. */
  public FaultRule drop() {
    return action("drop", true);
  }

  public FaultRule closeConnection() {
    return action("close", true);
  }

  /** Keeps the request waiting until {@link Fault#release}. */
  public FaultRule hold() {
    return action("hold", true);
  }

  public FaultRule delay(Duration time) {
    return action("delay_ms", time.toMillis());
  }

  /** Any other action of a fault rule. */
  public FaultRule action(String name, Object value) {
    actions.put(name, value);
    return set("do", actions);
  }

  private FaultRule set(String key, Object value) {
    rule.put(key, value);
    return this;
  }
}
