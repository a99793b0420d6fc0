package rmqconform;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.json.JSONObject;

/**
 * Makes one send to a loopback socket of our own that hangs up. That loads and initialises the
 * client's network stack, which would otherwise eat into the timeouts of the first scenarios.
 */
final class Rehearsal {
  private static final int PATIENCE_SECONDS = 10;
  private static final String START =
      """
      {"kind": "producer", "group": "rehearsal", "options": {"request_timeout_ms": 3000, "max_attempts": 1}}
      """;
  private static final String SEND =
      """
      {"id": 0, "call": "send", "mode": "sync", "messages": [{"topic": "Rehearsal", "body_base64": "b25l"}]}
      """;

  private Rehearsal() {}

  static void perform(Sdk sdk) throws Exception {
    // The port stays ours for good, so a lingering client cannot reach a scenario's cluster.
    ServerSocket server = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"));
    new Thread(() -> hangUp(server), "rehearsal-server").start();
    String address = "127.0.0.1:" + server.getLocalPort();
    JSONObject start = new JSONObject(START).put("nameserver", address).put("proxy", address);

    CompletableFuture<Void> sent = new CompletableFuture<>();
    new Thread(() -> send(sdk, new Fields(start), sent), "rehearsal").start();
    try {
      sent.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException failure) {
      // A build that cannot be linked is unusable. Any other fault is for the scenarios to judge.
      if (failure.getCause() instanceof LinkageError unusable) {
        throw unusable;
      }
      failure.printStackTrace();
    }
    System.out.println("rmqconform: the rehearsal is over; errors about its topic are expected");
  }

  private static void send(Sdk sdk, Fields start, CompletableFuture<Void> sent) {
    try {
      Client producer = sdk.start(start, Fields::new);
      Call send = new Call(new Fields(new JSONObject(SEND)), sdk, JSONObject::toString);
      try {
        producer.handle(send);
      } catch (Exception expected) {
        send.clientFailed(expected);
      }
      sent.complete(null);
      producer.close();
    } catch (Throwable error) {
      sent.completeExceptionally(error);
    }
  }

  private static void hangUp(ServerSocket server) {
    while (true) {
      try (Socket connection = server.accept()) {
        connection.getInputStream().read();
      } catch (IOException error) {
        error.printStackTrace();
      }
    }
  }
}
