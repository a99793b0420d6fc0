package rmqconform;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.json.JSONObject;

/** What the driver holds for one client, and that client's callbacks to the harness. */
final class Session {
  private static final List<String> RESOLUTIONS = List.of("unknown", "commit", "rollback");

  /** The first outcome of each callback is the one to take if the harness cannot be asked. */
  private static final Map<String, List<String>> OUTCOMES =
      Map.of(
          "consume",
          List.of("fail", "ok", "throw", "suspend", "partial"),
          "sent",
          List.of("ok"),
          "execute",
          RESOLUTIONS,
          "check",
          RESOLUTIONS);

  private static final AtomicLong LAST_REF = new AtomicLong();
  private static final Map<String, Object> MESSAGES = new ConcurrentHashMap<>();

  /** A message object, and the fields that it was sent with. */
  record Sent(Object message, Fields fields) {}

  private final String name;
  private final Sdk sdk;
  private final Harness harness;
  private final String kind;
  private final boolean bulk;
  private final Set<String> refs = ConcurrentHashMap.newKeySet();
  private List<String> processed = new ArrayList<>();
  private Sent previousSend;

  Session(Fields start, Sdk sdk, Harness harness) {
    this.sdk = sdk;
    this.harness = harness;
    name = start.text("client");
    kind = start.text("kind");
    bulk = start.object("options").flag("bulk");
  }

  static <T> T received(String ref, Class<T> type) {
    Object message = MESSAGES.get(ref);
    if (message == null) {
      throw new DriverFault("no message has the ref " + ref);
    }
    return type.cast(message);
  }

  String kind() {
    return kind;
  }

  boolean isBulk() {
    return bulk;
  }

  /** Describes messages, and keeps them so that later calls can name them. */
  List<JSONObject> remember(List<?> messages) {
    List<JSONObject> descriptions = new ArrayList<>();
    for (Object message : messages) {
      String ref = "m" + LAST_REF.incrementAndGet();
      descriptions.add(DriverFault.converting(() -> sdk.describe(message)).put("ref", ref));
      MESSAGES.put(ref, message);
      refs.add(ref);
    }
    return descriptions;
  }

  void release(String ref) {
    MESSAGES.remove(ref);
    refs.remove(ref);
  }

  /** A client that leaks its listener must not make the driver's data leak too. */
  synchronized void forget() {
    refs.forEach(this::release);
    processed = new ArrayList<>();
    previousSend = null;
  }

  synchronized Sent previousSend() {
    return previousSend;
  }

  synchronized void noteSend(Sent sent) {
    previousSend = sent;
  }

  /** Records a body for the next drain, without its padding. */
  synchronized void record(Object message) {
    byte[] body = DriverFault.converting(() -> sdk.body(message));
    int length = body.length;
    while (length > 0 && body[length - 1] == '.') {
      length--;
    }
    processed.add(new String(body, 0, length, StandardCharsets.UTF_8));
  }

  synchronized List<String> takeProcessed() {
    List<String> bodies = processed;
    processed = new ArrayList<>();
    return bodies;
  }

  /** A whole listener. It throws only if the scenario says so. */
  <T> T consume(List<?> messages, Function<Fields, T> toResult) {
    try {
      if (bulk) {
        messages.forEach(this::record);
        return toResult.apply(outcome("ok"));
      }
      Fields answer = ask("consume", messages);
      if (!answer.text("outcome").equals("throw")) {
        return toResult.apply(answer);
      }
    } catch (Throwable fault) {
      harness.reportFault(fault, name);
      return toResult.apply(outcome("fail"));
    }
    throw new IllegalStateException("the scenario made this listener throw");
  }

  String execute() {
    return askOutcome("execute", null);
  }

  String check(Object message) {
    return askOutcome("check", List.of(message));
  }

  void sent() {
    askOutcome("sent", null);
  }

  private String askOutcome(String callback, List<?> messages) {
    try {
      return ask(callback, messages).text("outcome");
    } catch (Throwable fault) {
      harness.reportFault(fault, name);
      return OUTCOMES.get(callback).get(0);
    }
  }

  private Fields ask(String callback, List<?> messages) {
    JSONObject question = new JSONObject().put("callback", callback).put("client", name);
    if (messages != null) {
      question.put("messages", remember(messages));
    }
    List<String> outcomes = OUTCOMES.get(callback);
    Fields answer = harness.ask(question, outcome(outcomes.get(0)));
    if (!outcomes.contains(answer.text("outcome"))) {
      throw new DriverFault(callback + " has no outcome " + answer.text("outcome"));
    }
    return answer;
  }

  private static Fields outcome(String outcome) {
    return new Fields(new JSONObject().put("outcome", outcome));
  }
}
