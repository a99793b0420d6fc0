package rmqconform;

import java.util.List;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.consumer.MessageSelector;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyContext;
import org.apache.rocketmq.client.consumer.listener.ConsumeConcurrentlyStatus;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyContext;
import org.apache.rocketmq.client.consumer.listener.ConsumeOrderlyStatus;
import org.apache.rocketmq.client.consumer.listener.MessageListenerConcurrently;
import org.apache.rocketmq.client.consumer.listener.MessageListenerOrderly;
import org.apache.rocketmq.client.consumer.rebalance.AllocateMessageQueueAveragely;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.remoting.RPCHook;

/** A remoting push consumer: concurrent or orderly; clustering, broadcast or POP. */
final class PushClient implements Client {
  private final DefaultMQPushConsumer consumer;
  private final Session session;

  PushClient(Fields request, Fields options, Session session) throws Exception {
    this.session = session;
    String group = request.text("group");
    RPCHook signer = Settings.signer(options);
    AllocateMessageQueueAveragely allocation = new AllocateMessageQueueAveragely();
    consumer =
        options.flag("trace")
            ? new DefaultMQPushConsumer(group, signer, allocation, true, null)
            : new DefaultMQPushConsumer(group, signer, allocation);
    Settings.apply(consumer, request, options);
    Settings.applyStartingPoint(
        options, consumer::setConsumeFromWhere, consumer::setConsumeTimestamp);
    options.ifInteger("batch_size", consumer::setConsumeMessageBatchMaxSize);
    options.ifInteger("max_retries", consumer::setMaxReconsumeTimes);
    options.ifInteger("cache_messages", consumer::setPullThresholdForQueue);
    options.ifInteger("cache_mib", consumer::setPullThresholdSizeForQueue);
    options.ifInteger(
        "threads",
        count -> {
          consumer.setConsumeThreadMin(count);
          consumer.setConsumeThreadMax(count);
        });
    options.ifInteger(
        "close_wait_ms",
        millis -> Api.PUSH.call(consumer, "setAwaitTerminationMillisWhenShutdown", (long) millis));
    if (options.flag("pop")) {
      Api.PUSH.call(consumer, "setClientRebalance", false);
    }
    Settings.applyMessageModel(Api.PUSH, consumer, options);
    if (options.flag("orderly")) {
      consumer.registerMessageListener((MessageListenerOrderly) this::consumeInOrder);
    } else {
      consumer.registerMessageListener((MessageListenerConcurrently) this::consumeConcurrently);
    }
    options.refuseUnread("push consumer option");
    for (Fields subscription : request.objects("subscriptions")) {
      subscribe(Subscription.of(subscription));
    }
  }

  @Override
  public void start() throws MQClientException {
    consumer.start();
  }

  @Override
  public void handle(Call call) throws MQClientException {
    switch (call.name()) {
      case "subscribe" -> subscribe(Subscription.of(call.arguments()));
      case "unsubscribe" -> consumer.unsubscribe(call.arguments().text("topic"));
      case "pause" -> consumer.suspend();
      case "resume" -> consumer.resume();
      default -> throw call.unsupported();
    }
    call.done();
  }

  @Override
  public void close() {
    consumer.shutdown();
  }

  private void subscribe(Subscription wanted) throws MQClientException {
    if (wanted.sql()) {
      consumer.subscribe(wanted.topic(), MessageSelector.bySql(wanted.expression()));
    } else {
      consumer.subscribe(wanted.topic(), wanted.expression());
    }
  }

  private ConsumeConcurrentlyStatus consumeConcurrently(
      List<MessageExt> messages, ConsumeConcurrentlyContext context) {
    return session.consume(
        messages,
        answer ->
            switch (answer.text("outcome")) {
              case "ok" -> ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
              case "partial" -> {
                context.setAckIndex(answer.integer("accept") - 1);
                yield ConsumeConcurrentlyStatus.CONSUME_SUCCESS;
              }
              default -> ConsumeConcurrentlyStatus.RECONSUME_LATER;
            });
  }

  private ConsumeOrderlyStatus consumeInOrder(
      List<MessageExt> messages, ConsumeOrderlyContext context) {
    return session.consume(
        messages,
        answer -> {
          String outcome = answer.text("outcome");
          if (outcome.equals("suspend")) {
            context.setSuspendCurrentQueueTimeMillis(answer.number("suspend_ms"));
          }
          return outcome.equals("ok")
              ? ConsumeOrderlyStatus.SUCCESS
              : ConsumeOrderlyStatus.SUSPEND_CURRENT_QUEUE_A_MOMENT;
        });
  }
}
