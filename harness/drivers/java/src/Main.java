package rmqconform;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.rocketmq.client.apis.ClientConfiguration;
import org.apache.rocketmq.client.apis.ClientConfigurationBuilder;
import org.apache.rocketmq.client.apis.ClientException;
import org.apache.rocketmq.client.apis.StaticSessionCredentialsProvider;
import org.apache.rocketmq.client.apis.message.MessageView;
import org.json.JSONObject;

/** The driver of rocketmq-client-java, the gRPC client. */
final class Main implements Sdk {
  /** The client's exceptions have no getter for the server's code; they put it in their text. */
  private static final Pattern RESPONSE_CODE = Pattern.compile("response-code=(\\d{1,9})]");

  public static void main(String[] arguments) {
    Driver.run(new Main(), arguments);
  }

  @Override
  public String name() {
    return "java";
  }

  @Override
  public String module() {
    return "rocketmq-client-java-noshade";
  }

  @Override
  public List<String> fixedCapabilities() {
    return List.of(
        "grpc",
        "producer",
        "push",
        "simple",
        "send_async",
        "transaction",
        "delay_time",
        "sql_filter",
        "cache_limits",
        "async_calls",
        "tls",
        "credentials");
  }

  @Override
  public Map<String, Boolean> probedCapabilities() {
    return Map.of(
        "lite_push", Api.LITE_PUSH.exists(),
        "lite_simple", Api.LITE_SIMPLE.exists(),
        "lite_send", Api.MESSAGE_BUILDER.has("setLiteTopic"),
        "priority", Api.MESSAGE_BUILDER.has("setPriority"),
        "recall", Api.PRODUCER.has("recallMessage"),
        "parallel_groups", Api.PUSH_BUILDER.has("setEnableFifoConsumeAccelerator"),
        "suspend", Api.SUSPEND.exists(),
        "namespace", Api.CONFIGURATION_BUILDER.has("setNamespace"));
  }

  @Override
  public Client build(Fields request, Fields options, Session session) throws Exception {
    ClientConfiguration configuration = configure(request.text("proxy"), options);
    String kind = request.text("kind");
    return switch (kind) {
      case "producer" -> new ProducerClient(request, options, configuration, session);
      case "push" -> new PushClient(request, options, configuration, session);
      case "simple" -> new SimpleClient(request, options, configuration);
      case "lite_push" -> LiteClient.push(request, options, configuration, session);
      case "lite_simple" -> LiteClient.simple(request, options, configuration);
      default -> throw new Unsupported("the kind " + kind);
    };
  }

  @Override
  public JSONObject describe(Object message) {
    return Messages.describe((MessageView) message);
  }

  @Override
  public byte[] body(Object message) {
    return Messages.body((MessageView) message);
  }

  @Override
  public void edit(Object message, Fields changes) throws Exception {
    Messages.edit((MessageView) message, changes);
  }

  @Override
  public Optional<Integer> code(Throwable error) {
    if (!(error instanceof ClientException) || error.getMessage() == null) {
      return Optional.empty();
    }
    return RESPONSE_CODE
        .matcher(error.getMessage())
        .results()
        .findFirst()
        .map(match -> Integer.valueOf(match.group(1)));
  }

  private static ClientConfiguration configure(String proxy, Fields options) throws Exception {
    ClientConfigurationBuilder builder = ClientConfiguration.newBuilder().setEndpoints(proxy);
    options.ifPresent("request_timeout_ms", options::duration, builder::setRequestTimeout);
    options.ifPresent("tls", options::flag, builder::enableSsl);
    options.ifText(
        "namespace", name -> Api.CONFIGURATION_BUILDER.call(builder, "setNamespace", name));
    if (options.has("access_key")) {
      String key = options.text("access_key");
      String secret = options.text("secret_key");
      builder.setCredentialProvider(
          options.has("session_token")
              ? new StaticSessionCredentialsProvider(key, secret, options.text("session_token"))
              : new StaticSessionCredentialsProvider(key, secret));
    }
    return builder.build();
  }
}
