package rmqconform;

import java.util.HashMap;
import java.util.Map;
import org.apache.rocketmq.client.apis.ClientException;
import org.apache.rocketmq.client.apis.consumer.FilterExpression;
import org.apache.rocketmq.client.apis.consumer.FilterExpressionType;

/** The subscriptions of a push or simple consumer, which have no interface in common. */
record Subscriptions(Subscriber subscriber, Fields.Setter<String> unsubscriber) {
  interface Subscriber {
    void subscribe(String topic, FilterExpression filter) throws ClientException;
  }

  static Map<String, FilterExpression> atStart(Fields request) {
    Map<String, FilterExpression> filters = new HashMap<>();
    for (Fields subscription : request.objects("subscriptions")) {
      filters.put(subscription.text("topic"), filter(subscription));
    }
    return filters;
  }

  /** Makes a call that changes them, and refuses any other. */
  void change(Call call) throws Exception {
    Fields arguments = call.arguments();
    switch (call.name()) {
      case "subscribe" -> subscriber.subscribe(arguments.text("topic"), filter(arguments));
      case "unsubscribe" -> unsubscriber.set(arguments.text("topic"));
      default -> throw call.unsupported();
    }
  }

  private static FilterExpression filter(Fields subscription) {
    Subscription wanted = Subscription.of(subscription);
    return new FilterExpression(
        wanted.expression(), wanted.sql() ? FilterExpressionType.SQL92 : FilterExpressionType.TAG);
  }
}
