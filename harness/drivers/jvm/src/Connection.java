package rmqconform;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.json.JSONObject;

/** The connection to the harness, and the callbacks that wait for an answer on it. */
final class Connection implements Harness {
  private final Socket socket;
  private final Map<Long, OpenCallback> unanswered = new HashMap<>();
  private long lastCallback;
  private volatile boolean exiting;

  Connection(String address) throws IOException {
    URI harness = URI.create("//" + address);
    socket = new Socket(harness.getHost(), harness.getPort());
    socket.setTcpNoDelay(true);
  }

  /** Returns when the connection ends, or after {@link #exit}. */
  void readLines(Consumer<String> handler) throws IOException {
    BufferedReader input =
        new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8));
    try {
      for (String line = input.readLine(); line != null && !exiting; line = input.readLine()) {
        handler.accept(line);
      }
    } catch (IOException error) {
      if (!exiting) {
        throw error;
      }
    }
  }

  @Override
  public void write(JSONObject line) {
    // Without an argument, toString returns null for a value that it cannot write.
    byte[] bytes = (line.toString(0) + "\n").getBytes(StandardCharsets.UTF_8);
    synchronized (socket) {
      try {
        socket.getOutputStream().write(bytes);
      } catch (IOException harnessGone) {
        if (!exiting) {
          Runtime.getRuntime().halt(0);
        }
      }
    }
  }

  @Override
  public Fields ask(JSONObject question, Fields answerAfterExit) {
    OpenCallback callback = new OpenCallback(answerAfterExit);
    synchronized (unanswered) {
      if (exiting) {
        return answerAfterExit;
      }
      question.put("id", ++lastCallback);
      unanswered.put(lastCallback, callback);
    }
    write(question);
    return callback.await();
  }

  void answer(Fields answer) {
    synchronized (unanswered) {
      long id = answer.number("answer");
      callback(id).finish(answer);
      unanswered.remove(id);
    }
  }

  OpenCallback callback(long id) {
    synchronized (unanswered) {
      if (!unanswered.containsKey(id)) {
        throw new DriverFault("no callback with the id " + id + " waits for an answer");
      }
      return unanswered.get(id);
    }
  }

  /** Answers the call, then releases the callbacks and closes the connection. */
  void exit(Call call) throws IOException {
    synchronized (unanswered) {
      exiting = true;
      call.done();
      socket.close();
      unanswered.values().forEach(OpenCallback::abandon);
    }
  }

  boolean isExiting() {
    return exiting;
  }
}
