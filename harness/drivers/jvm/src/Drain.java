package rmqconform;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.json.JSONObject;

/** The call {@code drain}. It makes ordinary receive, ack and commit calls in a loop. */
final class Drain {
  private static final Duration PAUSE_AFTER_ERROR = Duration.ofMillis(10);

  private final Client client;
  private final Call call;
  private final Session session;
  private final JSONObject receive;
  private final long deadline;
  private final AtomicInteger errors = new AtomicInteger();

  Drain(Client client, Call call) {
    this.client = client;
    this.call = call;
    session = call.session();
    if (!session.isBulk()) {
      throw new DriverFault("drain needs a consumer that started with the option bulk");
    }
    Fields arguments = call.arguments();
    receive =
        new JSONObject()
            .put("max", arguments.integer("max", 32))
            .put("invisible_ms", arguments.integer("invisible_ms", 30_000))
            .put("timeout_ms", 100);
    deadline = System.nanoTime() + Duration.ofMillis(arguments.integer("wait_ms", 0)).toNanos();
  }

  JSONObject run(Executor executor) {
    if (!session.kind().endsWith("push")) {
      DriverThread.runEach(executor, call.arguments().integer("threads", 1), thread -> loop());
    }
    return new JSONObject().put("bodies", session.takeProcessed()).put("errors", errors.get());
  }

  private void loop() {
    do {
      JSONObject result = make("receive", new JSONObject(receive.toMap()));
      if (result == null) {
        LockSupport.parkNanos(PAUSE_AFTER_ERROR.toNanos());
      } else {
        List<String> refs = new ArrayList<>();
        new Fields(result).objects("messages").forEach(message -> refs.add(message.text("ref")));
        process(refs);
      }
    } while (System.nanoTime() - deadline < 0);
  }

  private void process(List<String> refs) {
    refs.forEach(ref -> session.record(Session.received(ref, Object.class)));
    if (!session.kind().equals("pull")) {
      refs.forEach(ref -> make("ack", new JSONObject().put("ref", ref)));
    } else if (!refs.isEmpty()) {
      make("commit", new JSONObject());
    }
    refs.forEach(session::release);
  }

  /** Returns the result, or null if the client gave an error. */
  private JSONObject make(String name, JSONObject arguments) {
    CompletableFuture<JSONObject> answer = new CompletableFuture<>();
    call.makePart(client, name, arguments, answer::complete);
    Call.requireClientAnswer(answer.join());
    if (answer.join().has("error")) {
      errors.incrementAndGet();
    }
    return answer.join().optJSONObject("result");
  }
}
