package rmqconform;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.json.JSONObject;

/** The driver process: it greets the harness and serves it until the connection ends. */
final class Driver {
  private static final int IDLE_THREAD_SECONDS = 1;

  private Driver() {}

  /** With the argument {@code warm-up}, only warms up. */
  static void run(Sdk sdk, String[] arguments) {
    try {
      WarmUp.perform(sdk);
      if (List.of(arguments).contains("warm-up")) {
        System.exit(0);
      }
      if (serve(sdk)) {
        return;
      }
    } catch (Throwable error) {
      // Client threads would keep the process alive.
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0);
  }

  /** Returns true after the call {@code exit}: the process must then end by itself. */
  private static boolean serve(Sdk sdk) throws IOException {
    String address = System.getenv("RMQCONFORM_HARNESS");
    Connection connection =
        new Connection(Objects.requireNonNull(address, "RMQCONFORM_HARNESS is unset"));
    ExecutorService threads =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            IDLE_THREAD_SECONDS,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            DriverThread::new);
    connection.write(new JSONObject().put("hello", greeting(sdk)));
    connection.readLines(new Dispatcher(sdk, connection, threads)::accept);
    threads.shutdown();
    return connection.isExiting();
  }

  private static JSONObject greeting(Sdk sdk) throws IOException {
    Properties build = new Properties();
    String path = "/META-INF/maven/org.apache.rocketmq/" + sdk.module() + "/pom.properties";
    try (InputStream stream = Driver.class.getResourceAsStream(path)) {
      build.load(Objects.requireNonNull(stream, "the client's jar has no " + path));
    }
    return new JSONObject()
        .put("protocol", 1)
        .put("client", sdk.name())
        .put("version", build.getProperty("version"))
        .put("pid", ProcessHandle.current().pid())
        .put("capabilities", sdk.capabilities());
  }
}
