package rmqconform;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import org.json.JSONObject;

/** The driver process: it greets the harness and serves it until the connection ends. */
final class Driver {
  private Driver() {}

  /** With the argument {@code rehearse}, stops after the rehearsal. */
  static void run(Sdk sdk, String[] arguments) {
    try {
      Rehearsal.perform(sdk);
      if (List.of(arguments).contains("rehearse")) {
        System.exit(0);
      }
      serve(sdk);
    } catch (Throwable error) {
      // Client threads would keep the process alive.
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0);
  }

  private static void serve(Sdk sdk) throws IOException {
    String address = System.getenv("RMQCONFORM_HARNESS");
    URI harness = URI.create("//" + Objects.requireNonNull(address, "RMQCONFORM_HARNESS is unset"));
    try (Socket socket = new Socket(harness.getHost(), harness.getPort())) {
      socket.setTcpNoDelay(true);
      OutputStream output = socket.getOutputStream();
      write(output, new JSONObject().put("hello", greeting(sdk)));
      Dispatcher dispatcher = new Dispatcher(sdk, line -> write(output, line));
      new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8))
          .lines()
          .forEach(line -> dispatcher.accept(new JSONObject(line)));
    }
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
        .put("capabilities", sdk.capabilities());
  }

  private static void write(OutputStream output, JSONObject line) {
    byte[] bytes = (line + "\n").getBytes(StandardCharsets.UTF_8);
    synchronized (output) {
      try {
        output.write(bytes);
      } catch (IOException harnessGone) {
        Runtime.getRuntime().halt(0);
      }
    }
  }
}
