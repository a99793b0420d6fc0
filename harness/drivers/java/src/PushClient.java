package rmqconform;

import java.io.IOException;
import org.apache.rocketmq.client.apis.ClientConfiguration;
import org.apache.rocketmq.client.apis.consumer.PushConsumer;
import org.apache.rocketmq.client.apis.consumer.PushConsumerBuilder;

/** A gRPC push consumer. */
final class PushClient implements Client {
  private final PushConsumer consumer;

  PushClient(Fields request, Fields options, ClientConfiguration configuration, Session session)
      throws Exception {
    PushConsumerBuilder builder =
        Api.SERVICES
            .newPushConsumerBuilder()
            .setClientConfiguration(configuration)
            .setConsumerGroup(request.text("group"))
            .setSubscriptionExpressions(Subscriptions.atStart(request))
            .setMessageListener(new Listener(options, session));
    options.ifInteger("threads", builder::setConsumptionThreadCount);
    options.ifInteger("cache_messages", builder::setMaxCacheMessageCount);
    options.ifInteger("cache_mib", mib -> builder.setMaxCacheMessageSizeInBytes(mib << 20));
    if (options.flag("parallel_groups")) {
      Api.PUSH_BUILDER.call(builder, "setEnableFifoConsumeAccelerator", true);
    }
    options.refuseUnread("push consumer option");
    consumer = builder.build();
  }

  @Override
  public void handle(Call call) throws Exception {
    new Subscriptions(consumer::subscribe, consumer::unsubscribe).change(call);
    call.done();
  }

  @Override
  public void close() throws IOException {
    consumer.close();
  }
}
