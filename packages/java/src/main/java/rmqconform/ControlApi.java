package rmqconform;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.ToNumberPolicy;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.stream.Collectors;

/** Requests to a cluster's control API. */
final class ControlApi {
  /** More than the longest wait that the API accepts. */
  private static final int READ_TIMEOUT_MS = 630_000;

  private static final Gson GSON =
      new GsonBuilder()
          .setObjectToNumberStrategy(ToNumberPolicy.LONG_OR_DOUBLE)
          .serializeNulls()
          .disableHtmlEscaping()
          .create();

  /** A reply's body, and where the next page of messages starts, if there is one. */
  static final class Reply {
    final String body;
    final String nextPage;

    Reply(String body, String nextPage) {
      this.body = body;
      this.nextPage = nextPage;
    }
  }

  final String url;

  ControlApi(String url) {
    this.url = url;
  }

  static Object parse(String json) {
    return GSON.fromJson(json, Object.class);
  }

  static String json(Object value) {
    return GSON.toJson(value);
  }

  /** Fills each %s of the template with a value, escaped for a URL. */
  static String path(String template, Object... values) {
    Object[] escaped = new Object[values.length];
    try {
      for (int i = 0; i < values.length; i++) {
        escaped[i] = URLEncoder.encode(values[i].toString(), "UTF-8").replace("+", "%20");
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return String.format(template, escaped);
  }

  /** Throws AssertionError if a wait runs out, and ClusterException at any other error. */
  Reply send(String method, String path, String body) {
    try {
      HttpURLConnection connection = open(method, path, body);
      int status = connection.getResponseCode();
      if (status == HttpURLConnection.HTTP_OK) {
        return new Reply(
            read(connection.getInputStream()), connection.getHeaderField("X-Next-After"));
      }
      Fields refusal = new Fields(parse(read(connection.getErrorStream())));
      String place = refusal.text("pointer") == null ? "" : " at " + refusal.text("pointer");
      String request = method + " " + URLDecoder.decode(path, "UTF-8");
      String message = request + place + ": " + refusal.text("error");
      if (status == HttpURLConnection.HTTP_GATEWAY_TIMEOUT) {
        throw new AssertionError(message);
      }
      throw new ClusterException(message, null);
    } catch (IOException error) {
      throw new ClusterException("the cluster at " + url + " does not answer: " + error, error);
    }
  }

  private HttpURLConnection open(String method, String path, String body) throws IOException {
    HttpURLConnection connection =
        (HttpURLConnection) URI.create(url + path).toURL().openConnection(Proxy.NO_PROXY);
    connection.setRequestMethod(method);
    connection.setReadTimeout(READ_TIMEOUT_MS);
    connection.setRequestProperty("Content-Type", "application/json");
    String token = System.getenv("RMQCONFORM_TOKEN");
    if (token != null && !token.isEmpty()) {
      connection.setRequestProperty("Authorization", "Bearer " + token);
    }
    if (body != null) {
      connection.setDoOutput(true);
      try (OutputStream output = connection.getOutputStream()) {
        output.write(body.getBytes(UTF_8));
      }
    }
    return connection;
  }

  private static String read(InputStream input) throws IOException {
    try (BufferedReader reader = new BufferedReader(new InputStreamReader(input, UTF_8))) {
      return reader.lines().collect(Collectors.joining("\n"));
    }
  }
}
