package rmqconform;

import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.json.JSONObject;

/** Routes the harness's lines: each call to its client, each answer to the callback that waits. */
final class Dispatcher {
  private final Sdk sdk;
  private final Consumer<JSONObject> output;
  private final ExecutorService callers = Executors.newCachedThreadPool();
  private final AtomicLong lastCallback = new AtomicLong();
  private final Map<Long, CompletableFuture<Fields>> waiting = new ConcurrentHashMap<>();

  /** Closed clients stay, so that a later call gets the client's own answer. */
  private final Map<String, Client> clients = new ConcurrentHashMap<>();

  private final Set<String> failedStarts = ConcurrentHashMap.newKeySet();

  Dispatcher(Sdk sdk, Consumer<JSONObject> output) {
    this.sdk = sdk;
    this.output = output;
  }

  /** Never blocks: every call gets a thread of its own. */
  void accept(JSONObject line) {
    Fields fields = new Fields(line);
    if (fields.has("answer")) {
      CompletableFuture<Fields> callback = waiting.remove(fields.number("answer"));
      Objects.requireNonNull(callback, "no callback waits for " + line).complete(fields);
    } else {
      callers.execute(() -> perform(new Call(fields, sdk, output)));
    }
  }

  private void perform(Call call) {
    try {
      String name = call.arguments().text("client");
      switch (call.name()) {
        case "start" -> start(name, call);
        case "close" -> close(name, call);
        default -> started(name).handle(call);
      }
    } catch (Throwable error) {
      call.failed(error);
    }
  }

  private void start(String name, Call call) throws Exception {
    try {
      clients.put(name, sdk.start(call.arguments(), question -> ask(name, question)));
    } catch (Exception error) {
      failedStarts.add(name);
      throw error;
    }
    call.done();
  }

  private void close(String name, Call call) throws Exception {
    if (clients.containsKey(name) || !failedStarts.contains(name)) {
      started(name).close();
    }
    call.done();
  }

  private Client started(String name) {
    return Objects.requireNonNull(clients.get(name), "the client " + name + " has not started");
  }

  private Fields ask(String client, JSONObject question) {
    long id = lastCallback.incrementAndGet();
    CompletableFuture<Fields> answer = new CompletableFuture<>();
    waiting.put(id, answer);
    output.accept(question.put("id", id).put("client", client));
    return answer.join();
  }
}
