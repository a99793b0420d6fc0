package rmqconform;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import org.apache.rocketmq.client.apis.ClientConfiguration;
import org.apache.rocketmq.client.apis.message.MessageView;

/** A lite push or lite simple consumer. Older builds have neither, so every call is reflective. */
final class LiteClient implements Client {
  private final OptionalApi api;
  private final Closeable consumer;

  private LiteClient(OptionalApi api, Closeable consumer) {
    this.api = api;
    this.consumer = consumer;
  }

  static LiteClient push(
      Fields request, Fields options, ClientConfiguration configuration, Session session)
      throws Exception {
    OptionalApi api = Api.LITE_PUSH_BUILDER;
    Object builder = Api.PROVIDER.call(Api.SERVICES, "newLitePushConsumerBuilder");
    api.call(builder, "setMessageListener", new Listener(options, session));
    options.ifInteger("threads", count -> api.call(builder, "setConsumptionThreadCount", count));
    if (options.flag("parallel_groups")) {
      api.call(builder, "setEnableFifoConsumeAccelerator", true);
    }
    options.refuseUnread("lite push consumer option");
    return new LiteClient(Api.LITE_PUSH, build(api, builder, request, configuration));
  }

  static LiteClient simple(Fields request, Fields options, ClientConfiguration configuration)
      throws Exception {
    OptionalApi api = Api.LITE_SIMPLE_BUILDER;
    Object builder = Api.PROVIDER.call(Api.SERVICES, "newLiteSimpleConsumerBuilder");
    api.call(builder, "setAwaitDuration", options.duration("await_ms"));
    options.refuseUnread("lite simple consumer option");
    return new LiteClient(Api.LITE_SIMPLE, build(api, builder, request, configuration));
  }

  private static Closeable build(
      OptionalApi api, Object builder, Fields request, ClientConfiguration configuration)
      throws Exception {
    Subscription parent = Subscription.of(request.objects("subscriptions").get(0));
    if (parent.sql() || !parent.expression().equals("*")) {
      throw new Unsupported("a filter on a lite consumer");
    }
    api.call(builder, "setClientConfiguration", configuration);
    api.call(builder, "setConsumerGroup", request.text("group"));
    api.call(builder, "bindTopic", parent.topic());
    return (Closeable) api.call(builder, "build");
  }

  @Override
  public void handle(Call call) throws Exception {
    Fields arguments = call.arguments();
    switch (call.name()) {
      case "receive" -> {
        Object messages =
            api.call(
                consumer, "receive", arguments.integer("max"), arguments.duration("invisible_ms"));
        call.messages((List<?>) messages);
        return;
      }
      case "ack" -> api.call(consumer, "ack", call.received(MessageView.class));
      case "change_invisible" ->
          api.call(
              consumer,
              "changeInvisibleDuration",
              call.received(MessageView.class),
              arguments.duration("invisible_ms"));
      case "subscribe_lite" -> subscribe(arguments);
      case "unsubscribe_lite" ->
          api.call(consumer, "unsubscribeLite", arguments.text("lite_topic"));
      default -> throw call.unsupported();
    }
    call.done();
  }

  @Override
  public void close() throws IOException {
    consumer.close();
  }

  private void subscribe(Fields arguments) throws Exception {
    String liteTopic = arguments.text("lite_topic");
    if (arguments.has("offset")) {
      api.call(consumer, "subscribeLite", liteTopic, offsetOption(arguments.object("offset")));
    } else {
      api.call(consumer, "subscribeLite", liteTopic);
    }
  }

  private static Object offsetOption(Fields offset) throws Exception {
    if (offset.has("policy")) {
      return Api.OFFSET_OPTION.constant(offset.text("policy").toUpperCase(Locale.ROOT) + "_OFFSET");
    }
    if (offset.has("tail")) {
      return Api.OFFSET_OPTION.call(null, "ofTailN", offset.number("tail"));
    }
    if (offset.has("timestamp_ms")) {
      return Api.OFFSET_OPTION.call(null, "ofTimestamp", offset.number("timestamp_ms"));
    }
    return Api.OFFSET_OPTION.call(null, "ofOffset", offset.number("offset"));
  }
}
