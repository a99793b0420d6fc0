package rmqconform;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.json.JSONObject;

/** Routes the harness's lines: each call to its client, each answer to the callback that waits. */
final class Dispatcher {
  /** The future completes once the client is built, or with null if that failed. */
  private record Entry(Session session, CompletableFuture<Client> client) {}

  private final Sdk sdk;
  private final Connection connection;
  private final Executor threads;
  private final Usage usage = new Usage();

  /** A closed client stays until {@code forget}, so that a later call gets its own answer. */
  private final Map<String, Entry> clients = new ConcurrentHashMap<>();

  Dispatcher(Sdk sdk, Connection connection, Executor threads) {
    this.sdk = sdk;
    this.connection = connection;
    this.threads = threads;
  }

  /** Never blocks: every call runs on another thread. */
  void accept(String line) {
    try {
      Fields fields = new Fields(new JSONObject(line));
      if (fields.has("answer")) {
        connection.answer(fields);
      } else {
        schedule(fields);
      }
    } catch (RuntimeException fault) {
      connection.reportFault(fault, null);
    }
  }

  private void schedule(Fields fields) {
    String name = fields.has("client") ? fields.text("client") : "";
    if (fields.text("call").equals("start")) {
      clients.put(name, new Entry(new Session(fields, sdk, connection), new CompletableFuture<>()));
    }
    Entry entry = clients.get(name);
    Call call = new Call(fields, sdk, entry == null ? null : entry.session, connection::write);
    Runnable work = () -> call.attempt(() -> perform(call, name, entry));
    if (fields.has("inside")) {
      call.attempt(() -> connection.callback(fields.number("inside")).run(work));
    } else {
      threads.execute(work);
    }
  }

  private void perform(Call call, String name, Entry entry) throws Exception {
    switch (call.name()) {
      case "ping" -> call.done();
      case "exit" -> connection.exit(call);
      case "usage" -> call.result(usage.measure(call.arguments().flag("collect")));
      case "edit" -> call.result("changed", edit(call));
      case "start" -> start(call, entry);
      case "forget" -> {
        if (clients.remove(name) != null) {
          entry.session.forget();
        }
        call.done();
      }
      default -> {
        if (entry == null) {
          throw new DriverFault("there is no client named " + name);
        }
        performOn(entry.client.join(), call);
      }
    }
  }

  private void start(Call call, Entry entry) throws Exception {
    Fields options = call.arguments().object("options");
    options.allow("default_identity");
    if (!entry.session.kind().equals("producer")) {
      options.allow("bulk");
    }
    Client client = null;
    try {
      client = sdk.build(call.arguments(), options, entry.session);
    } finally {
      entry.client.complete(client);
    }
    client.start();
    call.done();
  }

  private void performOn(Client client, Call call) throws Exception {
    if (call.name().equals("close")) {
      if (client != null) {
        client.close();
      }
      call.done();
    } else if (client == null) {
      throw new Unsupported("a call on a client whose start failed");
    } else if (call.name().equals("send_many")) {
      call.result(new BulkSend(client, call).run(threads));
    } else if (call.name().equals("drain")) {
      call.result(new Drain(client, call).run(threads));
    } else {
      client.handle(call);
    }
  }

  /** Returns the fields that now read differently. */
  private List<String> edit(Call call) throws Exception {
    Object message = call.received(Object.class);
    JSONObject before = DriverFault.converting(() -> sdk.describe(message));
    sdk.edit(message, call.arguments());
    JSONObject after = DriverFault.converting(() -> sdk.describe(message));
    return Stream.of("body_base64", "tag", "keys", "properties")
        .filter(call.arguments()::has)
        .filter(field -> !Fields.same(before.opt(field), after.opt(field)))
        .toList();
  }
}
