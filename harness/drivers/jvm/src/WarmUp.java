package rmqconform;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.json.JSONObject;

/**
 * Makes one send to a loopback socket of our own that hangs up. That loads and initialises the
 * client's network stack, which would otherwise use up the timeouts of the first scenarios.
 */
final class WarmUp {
  private static final int TIME_LIMIT_SECONDS = 10;
  private static final String START =
      """
      {"client": "warm-up", "kind": "producer", "group": "warm-up", "options": {"request_timeout_ms": 3000, "max_attempts": 1}}
      """;
  private static final String SEND =
      """
      {"id": 0, "call": "send", "mode": "sync", "messages": [{"topic": "WarmUp", "body_base64": "b25l"}]}
      """;

  private static final CountDownLatch CLOSED = new CountDownLatch(1);

  private WarmUp() {}

  /** The producer closes in the background. Until then its threads would count as a client's. */
  static void awaitEnd() throws InterruptedException {
    if (!CLOSED.await(TIME_LIMIT_SECONDS, TimeUnit.SECONDS)) {
      CLOSED.countDown();
    }
  }

  static void perform(Sdk sdk) throws Exception {
    // The port is never released, so a client that is still running cannot reach a scenario's
    // cluster.
    ServerSocket server = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"));
    Thread acceptor = new DriverThread(() -> hangUp(server));
    acceptor.setDaemon(true);
    acceptor.start();
    String address = "127.0.0.1:" + server.getLocalPort();
    JSONObject start = new JSONObject(START).put("nameserver", address).put("proxy", address);

    CompletableFuture<Void> sent = new CompletableFuture<>();
    new DriverThread(() -> send(sdk, new Fields(start), sent)).start();
    try {
      sent.get(TIME_LIMIT_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException failure) {
      // A build that cannot be linked is unusable. Any other fault is for the scenarios to judge.
      if (failure.getCause() instanceof LinkageError unusable) {
        throw unusable;
      }
      failure.printStackTrace();
    }
    System.out.println("rmqconform: the warm-up is over; errors about its topic are expected");
  }

  private static void send(Sdk sdk, Fields start, CompletableFuture<Void> sent) {
    try {
      Session session = new Session(start, sdk, JSONObject::toString);
      Client producer = sdk.build(start, start.object("options"), session);
      producer.start();
      Call send = new Call(new Fields(new JSONObject(SEND)), sdk, session, JSONObject::toString);
      try {
        producer.handle(send);
      } catch (Exception expected) {
        send.asyncFailed(expected);
      }
      sent.complete(null);
      producer.close();
    } catch (Throwable error) {
      sent.completeExceptionally(error);
    } finally {
      CLOSED.countDown();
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
