package rmqconform;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.rocketmq.client.ClientConfig;
import org.apache.rocketmq.common.UtilAll;
import org.apache.rocketmq.common.consumer.ConsumeFromWhere;
import org.apache.rocketmq.remoting.RPCHook;

/** The start arguments that several kinds of client share. */
final class Settings {
  private static final AtomicLong LAST_INSTANCE = new AtomicLong();

  private Settings() {}

  /** Clients with one instance name share their connections and their client id. */
  static String instanceName(Fields request, Fields options) {
    // No two scenarios have the same NameServer.
    String suffix =
        options.flag("shared_instance")
            ? request.text("nameserver")
            : Long.toString(LAST_INSTANCE.incrementAndGet());
    return ProcessHandle.current().pid() + "-" + suffix;
  }

  // The older namespace is the one that prefixes names, as the other remoting clients do.
  @SuppressWarnings("deprecation")
  static void apply(ClientConfig client, Fields request, Fields options) throws Exception {
    String nameserver = request.text("nameserver");
    if (nameserver.isBlank()) {
      throw new IllegalArgumentException(
          "without a nameserver the client connects to a remote host");
    }
    client.setNamesrvAddr(nameserver);
    if (!options.flag("default_identity")) {
      client.setInstanceName(instanceName(request, options));
    }
    options.allow("shared_instance");

    Fields timers = request.object("timers");
    timers.ifInteger("route_ms", client::setPollNameServerInterval);
    timers.ifInteger("heartbeat_ms", client::setHeartbeatBrokerInterval);
    timers.ifInteger("persist_ms", client::setPersistConsumerOffsetInterval);

    options.allow("request_timeout_ms");
    if (Api.CONFIG.has("setMqClientApiTimeout")) {
      options.ifInteger(
          "request_timeout_ms", limit -> Api.CONFIG.call(client, "setMqClientApiTimeout", limit));
    }
    options.ifPresent("tls", options::flag, client::setUseTLS);
    options.ifPresent("vip", options::flag, client::setVipChannelEnabled);
    if (options.flag("short_heartbeats")) {
      Api.CONFIG.call(client, "setUseHeartbeatV2", true);
    }
    options.ifText("namespace", client::setNamespace);
  }

  /** The hook that signs requests, or null without credentials. */
  static RPCHook signer(Fields options) throws Exception {
    if (!options.has("access_key")) {
      return null;
    }
    Object credentials =
        Api.CREDENTIALS.create(options.text("access_key"), options.text("secret_key"));
    options.ifText(
        "session_token", token -> Api.CREDENTIALS.call(credentials, "setSecurityToken", token));
    return (RPCHook) Api.SIGNING_HOOK.create(credentials);
  }

  static void applyMessageModel(OptionalApi api, Object consumer, Fields options) throws Exception {
    if (options.flag("broadcast")) {
      api.call(consumer, "setMessageModel", Api.MESSAGE_MODEL.constant("BROADCASTING"));
    }
  }

  static void applyStartingPoint(
      Fields options, Consumer<ConsumeFromWhere> setPlace, Consumer<String> setTime) {
    if (!options.has("from")) {
      return;
    }
    Object from = options.value("from");
    if (from.equals("first")) {
      setPlace.accept(ConsumeFromWhere.CONSUME_FROM_FIRST_OFFSET);
    } else if (from.equals("last")) {
      setPlace.accept(ConsumeFromWhere.CONSUME_FROM_LAST_OFFSET);
    } else {
      setPlace.accept(ConsumeFromWhere.CONSUME_FROM_TIMESTAMP);
      // The client takes local time, in whole seconds.
      setTime.accept(UtilAll.timeMillisToHumanString3(options.number("from")));
    }
  }
}
