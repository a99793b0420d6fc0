package rmqconform;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.rocketmq.client.apis.ClientConfiguration;
import org.apache.rocketmq.client.apis.ClientException;
import org.apache.rocketmq.client.apis.consumer.FilterExpression;
import org.apache.rocketmq.client.apis.consumer.SimpleConsumer;
import org.apache.rocketmq.client.apis.consumer.SimpleConsumerBuilder;
import org.apache.rocketmq.client.apis.message.MessageView;

/** A gRPC simple consumer. */
final class SimpleClient implements Client {
  private final SimpleConsumer consumer;
  private final boolean makesAsyncCalls;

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
    makesAsyncCalls = options.flag("async_calls");
    options.refuseUnread("simple consumer option");
    consumer = builder.build();
  }

  @Override
  public void handle(Call call) throws Exception {
    try {
      perform(call);
    } catch (ExecutionException failed) {
      call.asyncFailed(failed.getCause());
    }
  }

  private void perform(Call call) throws Exception {
    Fields arguments = call.arguments();
    switch (call.name()) {
      case "receive" -> {
        call.messages(receive(arguments.integer("max"), arguments.duration("invisible_ms")));
        return;
      }
      case "ack" -> ack(call.received(MessageView.class));
      case "change_invisible" ->
          changeInvisible(call.received(MessageView.class), arguments.duration("invisible_ms"));
      default -> new Subscriptions(consumer::subscribe, consumer::unsubscribe).change(call);
    }
    call.done();
  }

  private List<MessageView> receive(int most, Duration invisible) throws Exception {
    return makesAsyncCalls
        ? consumer.receiveAsync(most, invisible).get()
        : consumer.receive(most, invisible);
  }

  private void ack(MessageView message) throws Exception {
    if (makesAsyncCalls) {
      consumer.ackAsync(message).get();
    } else {
      consumer.ack(message);
    }
  }

  private void changeInvisible(MessageView message, Duration invisible) throws Exception {
    if (makesAsyncCalls) {
      consumer.changeInvisibleDurationAsync(message, invisible).get();
    } else {
      consumer.changeInvisibleDuration(message, invisible);
    }
  }

  @Override
  public void close() throws IOException {
    consumer.close();
  }
}
