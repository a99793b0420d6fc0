package rmqconform;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.rocketmq.client.exception.MQBrokerException;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.client.exception.RequestTimeoutException;
import org.apache.rocketmq.common.message.Message;
import org.json.JSONObject;

/** The driver of rocketmq-client, the remoting client. */
final class Main implements Sdk {
  public static void main(String[] arguments) {
    // The client reads these once, as its classes load. By default it rebalances every 20 s, at
    // most once a second, and gives each client four threads to decode on.
    System.setProperty("rocketmq.client.rebalance.waitInterval", "1000");
    System.setProperty("rocketmq.client.rebalance.minInterval", "200");
    System.setProperty("com.rocketmq.remoting.client.worker.size", "1");
    Driver.run(new Main(), arguments);
  }

  @Override
  public String name() {
    return "java-remoting";
  }

  @Override
  public String module() {
    return "rocketmq-client";
  }

  @Override
  public List<String> fixedCapabilities() {
    return List.of(
        "remoting",
        "producer",
        "push",
        "pull",
        "send_async",
        "send_oneway",
        "send_batch",
        "transaction",
        "request_reply",
        "delay_level",
        "retry_not_stored",
        "orderly",
        "broadcast",
        "batch_listener",
        "partial_batch",
        "suspend",
        "sql_filter",
        "cache_limits",
        "avoid_failed_brokers",
        "tls",
        "namespace",
        "vip",
        "shared_instance",
        "fast_routes",
        "fast_heartbeats",
        "fast_persist",
        "trace",
        "early_calls");
  }

  @Override
  public Map<String, Boolean> probedCapabilities() {
    return Map.of(
        "delay_time", Api.MESSAGE.has("setDeliverTimeMs"),
        "pop", Api.PUSH.has("setClientRebalance"),
        "recall", Api.PRODUCER.has("recallMessage"),
        "attempt_timeout", Api.PRODUCER.has("setSendMsgMaxTimeoutPerRequest"),
        "in_flight_limits", Api.PRODUCER.has("setEnableBackpressureForAsyncMode"),
        "auto_batch", Api.PRODUCER.has("setAutoBatch"),
        "close_wait", Api.PUSH.has("setAwaitTerminationMillisWhenShutdown"),
        "short_heartbeats", Api.CONFIG.has("setUseHeartbeatV2"),
        "priority", Api.MESSAGE.has("setPriority"),
        "credentials", Api.SIGNING_HOOK.exists());
  }

  /** One at a time, because building a producer may change a system property for a moment. */
  @Override
  public synchronized Client build(Fields request, Fields options, Session session)
      throws Exception {
    String kind = request.text("kind");
    return switch (kind) {
      case "producer" -> new ProducerClient(request, options, session);
      case "push" -> new PushClient(request, options, session);
      case "pull" -> new PullClient(request, options);
      default -> throw new Unsupported("the kind " + kind);
    };
  }

  @Override
  public JSONObject describe(Object message) {
    return Messages.describe((Message) message);
  }

  @Override
  public byte[] body(Object message) {
    return Messages.body((Message) message);
  }

  @Override
  public void edit(Object message, Fields changes) throws Exception {
    Messages.edit((Message) message, changes);
  }

  @Override
  public Optional<Integer> code(Throwable error) {
    int code = -1;
    if (error instanceof MQClientException local) {
      code = local.getResponseCode();
    } else if (error instanceof MQBrokerException refusal) {
      code = refusal.getResponseCode();
    } else if (error instanceof RequestTimeoutException timeout) {
      code = timeout.getResponseCode();
    }
    return code > 0 ? Optional.of(code) : Optional.empty();
  }
}
