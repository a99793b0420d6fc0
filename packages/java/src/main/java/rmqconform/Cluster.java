package rmqconform;

import static java.util.Collections.singletonMap;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A fake NameServer, broker and gRPC proxy on free loopback ports. {@link WithCluster} gives one to
 * a test. A refused call throws {@link ClusterException}, and a wait that runs out throws
 * AssertionError.
 */
public final class Cluster implements AutoCloseable {
  private static final Duration USUAL_WAIT = Duration.ofSeconds(30);

  private final ServeProcess process;
  private final ControlApi api;
  private final Fields addresses;
  private volatile boolean closed;

  private Cluster(ServeProcess process, String control) {
    this.process = process;
    api = new ControlApi(control);
    addresses = new Fields(get("/health"));
  }

  /** Takes the flags of {@code rmqconform serve}, as in {@code start("--topic", "Orders")}. */
  public static Cluster start(String... flags) {
    ServeProcess process = new ServeProcess(Arrays.asList(flags));
    return new Cluster(process, process.control());
  }

  /** Uses a cluster that already runs, by the URL of its control API. */
  public static Cluster connect(String control) {
    return new Cluster(null, control);
  }

  /** Stops the cluster, if this object started it. */
  @Override
  public void close() {
    if (process != null && !closed) {
      closed = true;
      process.stop();
    }
  }

  boolean isClosed() {
    return closed;
  }

  /** Removes all messages and faults, empties the journal and restores the clock. */
  public void reset() {
    command("reset", "{}");
  }

  // Addresses

  /** For remoting clients. */
  public String nameserver() {
    return addresses.text("nameserver");
  }

  /** For gRPC clients. */
  public String proxy() {
    return addresses.text("proxy");
  }

  public String proxyRemoting() {
    return addresses.text("proxy_remoting");
  }

  public List<String> brokers() {
    return addresses.texts("brokers");
  }

  public String control() {
    return api.url;
  }

  /** The properties that point Spring Boot's starters and the remoting client at this cluster. */
  public Map<String, String> properties() {
    Map<String, String> properties = new LinkedHashMap<>();
    for (String name :
        Arrays.asList(
            "rmqconform.nameserver",
            "rocketmq.namesrv.addr",
            "rocketmq.name-server",
            "spring.cloud.stream.rocketmq.binder.name-server")) {
      properties.put(name, nameserver());
    }
    for (String name :
        Arrays.asList(
            "rmqconform.proxy",
            "rocketmq.producer.endpoints",
            "rocketmq.push-consumer.endpoints")) {
      properties.put(name, proxy());
    }
    properties.put("rmqconform.control", control());
    // RocketMQ 4.9 has no proxy.
    properties.values().removeIf(String::isEmpty);
    // The v5 starter makes a simple consumer unless this property is absent or "false", and fails
    // if
    // the application has not configured one. So it is "false" if there is no group and no tag.
    properties.put(
        "rocketmq.simple-consumer.endpoints",
        "${rmqconform.if.${rocketmq.simple-consumer.consumer-group:"
            + "${rocketmq.simple-consumer.tag:unconfigured}}:"
            + proxy()
            + "}");
    properties.put("rmqconform.if.unconfigured", "false");
    return properties;
  }

  // Any call

  /** Any route of the control API. The body is JSON text or null. Returns the reply's text. */
  public String request(String method, String path, String body) {
    return api.send(method, path, body).body;
  }

  /** Any cluster command, with its arguments as JSON text. Returns a Map or a List. */
  public Object command(String name, String arguments) {
    return ControlApi.parse(request("POST", ControlApi.path("/commands/%s", name), arguments));
  }

  public Object command(String name, Map<String, ?> arguments) {
    return command(name, ControlApi.json(arguments));
  }

  Object get(String template, Object... values) {
    return ControlApi.parse(request("GET", ControlApi.path(template, values), null));
  }

  // Faults

  public Fault fault(FaultRule rule) {
    return fault(ControlApi.json(rule.rule));
  }

  /** Adds a rule that is written as JSON. */
  public Fault fault(String rule) {
    return new Fault(this, new Fields(command("fault", rule)).text("id"));
  }

  /** The node is a name such as "broker-a", "nameserver" or "proxy". */
  public void stopNode(String node) {
    command("stop", singletonMap("node", node));
  }

  public void startNode(String node) {
    command("start", singletonMap("node", node));
  }

  public void restartNode(String node) {
    command("restart", singletonMap("node", node));
  }

  // The clock

  public Instant now() {
    return Instant.ofEpochMilli(new Fields(get("/clock")).number("now_ms"));
  }

  /** Delayed messages, retries and transaction checks that fall due happen at once. */
  public void advanceClock(Duration time) {
    command("advance", singletonMap("ms", time.toMillis()));
  }

  // Messages

  /** Stores a message as if a producer had sent it, and returns its id. */
  public String inject(NewMessage message) {
    return new Fields(command("inject", message.arguments)).text("message_id");
  }

  /** All that the topic has stored, duplicates included. */
  public List<StoredMessage> messages(String topic) {
    String firstPage = ControlApi.path("/topics/%s/messages?whole_body=true", topic);
    List<StoredMessage> found = new ArrayList<>();
    for (String path = firstPage; path != null; ) {
      ControlApi.Reply reply = api.send("GET", path, null);
      found.addAll(Fields.listOf(ControlApi.parse(reply.body), StoredMessage::new));
      path =
          reply.nextPage == null ? null : firstPage + ControlApi.path("&after=%s", reply.nextPage);
    }
    return found;
  }

  /** The messages with this key in any topic, each with its history. */
  public List<StoredMessage> messagesWithKey(String key) {
    return Fields.listOf(get("/messages?key=%s", key), StoredMessage::new);
  }

  public List<StoredMessage> messagesWithId(String id) {
    return Fields.listOf(get("/messages?id=%s", id), StoredMessage::new);
  }

  /** Gives the group all that it has received once more. Returns how many messages that is. */
  public long redeliver(String group) {
    return new Fields(command("redeliver", singletonMap("group", group))).number("redelivered");
  }

  /** Gives the group the messages with this key once more. */
  public long redeliver(String group, String key) {
    Map<String, Object> arguments = new LinkedHashMap<>(singletonMap("group", group));
    arguments.put("key", key);
    return new Fields(command("redeliver", arguments)).number("redelivered");
  }

  // Groups and waits

  /** Creates a consumer group, or changes its retries. */
  public void setRetries(String group, int maxRetries, Duration delay) {
    Map<String, Object> arguments = new LinkedHashMap<>(singletonMap("name", group));
    arguments.put("max_retries", maxRetries);
    arguments.put("retry_delays_ms", new long[] {delay.toMillis()});
    command("group", arguments);
  }

  public Group group(String name) {
    return new Group(get("/groups/%s", name));
  }

  /** Waits up to 30 s until the group has nothing left to consume. */
  public Group awaitGroup(String name) {
    return awaitGroup(name, USUAL_WAIT);
  }

  public Group awaitGroup(String name, Duration limit) {
    return new Group(get("/groups/%s/caught-up?wait_ms=%s", name, limit.toMillis()));
  }

  /** Waits up to 30 s until a request matches, and returns those that do. */
  public List<Fields> await(Requests requests) {
    return await(requests, 1, USUAL_WAIT);
  }

  public List<Fields> await(Requests requests, int count, Duration limit) {
    String where = ControlApi.json(requests.pattern);
    return Fields.listOf(
        get("/journal?where=%s&count=%s&wait_ms=%s", where, count, limit.toMillis()), Fields::new);
  }

  // The journal and the message account

  /** The requests so far that match, each with its reply. */
  public List<Fields> journal(Requests requests) {
    return await(requests, 0, Duration.ZERO);
  }

  /** The latest requests, a line each. */
  public String journalText() {
    return request("GET", "/journal/text", null);
  }

  public Account account() {
    return new Account(get("/account"));
  }

  /** Fails if a message was lost. */
  public Account assertAccount() {
    return passing(account());
  }

  /** Also fails at a warning, such as a send that was never stored. */
  public Account assertAccountStrictly() {
    return passing(new Account(get("/account?strict=true")));
  }

  private static Account passing(Account account) {
    if (account.verdict().equals("fail")) {
      throw new AssertionError(account.text());
    }
    return account;
  }
}
