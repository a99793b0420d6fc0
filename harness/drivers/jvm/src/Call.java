package rmqconform;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.json.JSONObject;

/** One call from the harness, and the ways to answer it. */
final class Call {
  private final Fields arguments;
  private final Sdk sdk;
  private final Consumer<JSONObject> output;

  Call(Fields arguments, Sdk sdk, Consumer<JSONObject> output) {
    this.arguments = arguments;
    this.sdk = sdk;
    this.output = output;
  }

  String name() {
    return arguments.text("call");
  }

  Fields arguments() {
    return arguments;
  }

  /** The message of a send that is not a batch. */
  Fields onlyMessage() {
    List<Fields> messages = arguments.objects("messages");
    if (messages.size() != 1) {
      throw new IllegalArgumentException("only a batch has " + messages.size() + " messages");
    }
    return messages.get(0);
  }

  Unsupported unsupported() {
    return new Unsupported(name() + " on this kind of client");
  }

  void done() {
    answer("result", new JSONObject());
  }

  void result(String key, Object value) {
    answer("result", new JSONObject().put(key, value));
  }

  /** Answers with an error that the client threw or passed to a callback. */
  void clientFailed(Throwable error) {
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
    answer("error", report);
  }

  /** Answers with an error of unknown origin. The driver's own must not count as the client's. */
  void failed(Throwable error) {
    if (error instanceof Unsupported) {
      answer("unsupported", error.getMessage());
    } else if (error instanceof OutOfMemoryError || raisedByDriver(error)) {
      error.printStackTrace();
      answer("driver_error", error.toString());
    } else {
      clientFailed(error);
    }
  }

  /** Whether the innermost frame outside the JDK is the driver's, or its JSON library's. */
  private static boolean raisedByDriver(Throwable error) {
    return Arrays.stream(error.getStackTrace())
        .filter(frame -> frame.getModuleName() == null)
        .findFirst()
        .map(StackTraceElement::getClassName)
        .filter(name -> name.startsWith("rmqconform.") || name.startsWith("org.json."))
        .isPresent();
  }

  private void answer(String key, Object value) {
    output.accept(new JSONObject().put("id", arguments.value("id")).put(key, value));
  }
}
