package rmqconform;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.rocketmq.client.apis.ClientConfiguration;
import org.apache.rocketmq.client.apis.ClientException;
import org.apache.rocketmq.client.apis.consumer.FilterExpression;
import org.apache.rocketmq.client.apis.consumer.SimpleConsumer;
import org.apache.rocketmq.client.apis.consumer.SimpleConsumerBuilder;
import org.apache.rocketmq.client.apis.message.MessageView;

/** A gRPC simple consumer. */
final class SimpleClient implements Client {
  private final SimpleConsumer consumer;

  SimpleClient(Fields request, Fields options, ClientConfiguration configuration)
      throws ClientException {
    SimpleConsumerBuilder builder =
        Api.SERVICES
            .newSimpleConsumerBuilder()
            .setClientConfiguration(configuration)
            .setConsumerGroup(request.text("group"))
            .setAwaitDuration(options.duration("await_ms"));
    // The builder refuses an empty map, yet a consumer may start with none and subscribe later.
    Map<String, FilterExpression> subscriptions = Subscriptions.atStart(request);
    if (!subscriptions.isEmpty()) {
      builder.setSubscriptionExpressions(subscriptions);
    }
    options.refuseUnread("simple consumer option");
    consumer = builder.build();
  }

  @Override
  public void handle(Call call) throws Exception {
    Fields arguments = call.arguments();
    switch (call.name()) {
      case "receive" -> {
        List<MessageView> messages =
            consumer.receive(arguments.integer("max"), arguments.duration("invisible_ms"));
        call.messages(messages);
        return;
      }
      case "ack" -> consumer.ack(call.received(MessageView.class));
      case "change_invisible" ->
          consumer.changeInvisibleDuration(
              call.received(MessageView.class), arguments.duration("invisible_ms"));
      default -> new Subscriptions(consumer::subscribe, consumer::unsubscribe).change(call);
    }
    call.done();
  }

  @Override
  public void close() throws IOException {
    consumer.close();
  }
}
