package rmqconform;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.json.JSONObject;

/** One call from the harness, and the ways to answer it. */
final class Call {
  /** Work that may call the client. */
  interface Action {
    void run() throws Exception;
  }

  /** Applies changed fields to a message that was sent before. */
  interface Update<M> {
    void apply(M message, Fields changes) throws Exception;
  }

  private final Fields arguments;
  private final Sdk sdk;
  private final Session session;
  private final Consumer<JSONObject> output;

  /** The session is null if the call names no client. */
  Call(Fields arguments, Sdk sdk, Session session, Consumer<JSONObject> output) {
    this.arguments = arguments;
    this.sdk = sdk;
    this.session = session;
    this.output = output;
  }

  String name() {
    return arguments.text("call");
  }

  Fields arguments() {
    return arguments;
  }

  Session session() {
    return session;
  }

  /** The message that the argument {@code ref} names. */
  <T> T received(Class<T> type) {
    return Session.received(arguments.text("ref"), type);
  }

  /** The message of a send that is not a batch. */
  Fields onlyMessage() {
    List<Fields> messages = arguments.objects("messages");
    if (messages.size() != 1) {
      throw new IllegalArgumentException("only a batch has " + messages.size() + " messages");
    }
    return messages.get(0);
  }

  /** The object to send: the new message, or with {@code reuse} the previous one. */
  <M> M messageToSend(M built, Class<M> type, Update<M> update) throws Exception {
    M message = built;
    Session.Sent previous = session.previousSend();
    if (arguments.flag("reuse") && previous != null) {
      message = type.cast(previous.message());
      update.apply(message, onlyMessage().changesSince(previous.fields()));
    }
    // The parts of send_many have no id, and their messages are never reused.
    if (arguments.has("id")) {
      session.noteSend(new Session.Sent(message, onlyMessage()));
    }
    return message;
  }

  /** Makes a call on the same client as a part of this one. The answer goes to the receiver. */
  void makePart(Client client, String name, JSONObject fields, Consumer<JSONObject> receiver) {
    Call part = new Call(new Fields(fields.put("call", name)), sdk, session, receiver);
    part.attempt(() -> client.handle(part));
  }

  /** Throws if the answer to a part is neither a result nor the client's error. */
  static void requireClientAnswer(JSONObject answer) {
    if (answer.has("unsupported")) {
      throw Unsupported.withReason(answer.getString("unsupported"));
    }
    if (answer.has("driver_error")) {
      throw new DriverFault(answer.getString("driver_error"));
    }
  }

  Unsupported unsupported() {
    return new Unsupported(name() + " on this kind of client");
  }

  /** Runs the action, and answers with whatever it throws. */
  void attempt(Action action) {
    try {
      action.run();
    } catch (Unsupported refusal) {
      answer("unsupported", refusal.getMessage());
    } catch (Throwable error) {
      if (DriverFault.explains(error)) {
        driverFailed(error);
      } else {
        answerOrFault("error", () -> describe(error));
      }
    }
  }

  void done() {
    result(new JSONObject());
  }

  void result(JSONObject result) {
    answer("result", result);
  }

  void result(String key, Object value) {
    result(new JSONObject().put(key, value));
  }

  void result(String key, List<?> values) {
    result(new JSONObject().put(key, values));
  }

  void messages(List<?> messages) {
    result("messages", session.remember(messages));
  }

  /** Answers a send. It never throws, so a completion callback may call it. */
  void sent(Supplier<List<JSONObject>> receipts) {
    askIfWanted();
    answerOrFault("result", () -> new JSONObject().put("receipts", receipts.get()));
  }

  /** The same, for an error that the client passed to a completion callback. */
  void asyncFailed(Throwable error) {
    askIfWanted();
    answerOrFault("error", () -> describe(error));
  }

  private void askIfWanted() {
    if (arguments.flag("ask")) {
      session.sent();
    }
  }

  private JSONObject describe(Throwable error) {
    List<Throwable> chain = new ArrayList<>();
    for (Throwable link = error; link != null && !chain.contains(link); link = link.getCause()) {
      chain.add(link);
    }
    String message =
        chain.stream()
            .map(link -> Objects.toString(link.getMessage(), link.getClass().getName()))
            .collect(Collectors.joining(": "));
    JSONObject report =
        new JSONObject().put("message", message).put("type", error.getClass().getName());
    chain.stream()
        .flatMap(link -> sdk.code(link).stream())
        .findFirst()
        .ifPresent(code -> report.put("code", code));
    return report;
  }

  private void answerOrFault(String key, Supplier<JSONObject> value) {
    try {
      answer(key, value.get());
    } catch (Throwable fault) {
      driverFailed(fault);
    }
  }

  private void driverFailed(Throwable fault) {
    fault.printStackTrace();
    answer("driver_error", fault.toString());
  }

  private void answer(String key, Object value) {
    Object id = arguments.has("id") ? arguments.value("id") : null;
    output.accept(new JSONObject().put("id", id).put(key, value));
  }
}
