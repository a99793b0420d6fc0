package rmqconform;

import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.rocketmq.client.consumer.DefaultLitePullConsumer;
import org.apache.rocketmq.client.consumer.MessageSelector;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.common.message.MessageQueue;

/** A LitePull consumer that subscribes, so its queues come from rebalancing. */
final class PullClient implements Client {
  private final DefaultLitePullConsumer consumer;
  private final Set<String> topics = ConcurrentHashMap.newKeySet();

  PullClient(Fields request, Fields options) throws Exception {
    consumer = new DefaultLitePullConsumer(request.text("group"), Settings.signer(options));
    Settings.apply(consumer, request, options);
    Settings.applyStartingPoint(
        options, consumer::setConsumeFromWhere, consumer::setConsumeTimestamp);
    options.ifInteger("batch_size", consumer::setPullBatchSize);
    consumer.setAutoCommit(options.flag("auto_commit"));
    // The setter ignores an interval under its minimum of a second.
    request
        .object("timers")
        .ifInteger(
            "persist_ms", hint -> consumer.setAutoCommitIntervalMillis(Math.max(hint, 1000)));
    Settings.applyMessageModel(Api.PULL, consumer, options);
    if (options.flag("trace")) {
      Api.PULL.call(consumer, "setEnableMsgTrace", true);
    }
    options.refuseUnread("pull consumer option");
    for (Fields subscription : request.objects("subscriptions")) {
      subscribe(Subscription.of(subscription));
    }
  }

  @Override
  public void start() throws MQClientException {
    consumer.start();
  }

  @Override
  public void handle(Call call) throws Exception {
    Fields arguments = call.arguments();
    switch (call.name()) {
      case "receive" -> call.messages(consumer.poll(arguments.number("timeout_ms")));
      case "queues" ->
          call.result(
              "queues",
              Messages.describeQueues(consumer.fetchMessageQueues(arguments.text("topic"))));
      default -> command(call);
    }
  }

  @Override
  public void close() {
    consumer.shutdown();
  }

  private void command(Call call) throws Exception {
    Fields arguments = call.arguments();
    switch (call.name()) {
      case "commit" -> commit();
      case "seek" ->
          consumer.seek(
              Messages.queue(arguments.text("topic"), arguments), arguments.number("offset"));
      case "pause" -> consumer.pause(queues());
      case "resume" -> consumer.resume(queues());
      case "subscribe" -> subscribe(Subscription.of(arguments));
      case "unsubscribe" -> {
        consumer.unsubscribe(arguments.text("topic"));
        topics.remove(arguments.text("topic"));
      }
      default -> throw call.unsupported();
    }
    call.done();
  }

  /** A build that does not tell its assignment has no way to persist at once either. */
  private void commit() throws Exception {
    if (Api.PULL.has("assignment")) {
      Api.PULL.call(consumer, "commit", queues(), true);
    } else {
      Api.PULL.call(consumer, "commitSync");
    }
  }

  /** The assigned queues, or all queues of the topics if this build does not tell them. */
  private Set<MessageQueue> queues() throws Exception {
    Set<MessageQueue> queues = new HashSet<>();
    if (Api.PULL.has("assignment")) {
      // The client returns a live view of its own table, so this is a copy.
      ((Collection<?>) Api.PULL.call(consumer, "assignment"))
          .forEach(queue -> queues.add((MessageQueue) queue));
    } else {
      for (String topic : topics) {
        queues.addAll(consumer.fetchMessageQueues(topic));
      }
    }
    return queues;
  }

  private void subscribe(Subscription wanted) throws MQClientException {
    if (wanted.sql()) {
      consumer.subscribe(wanted.topic(), MessageSelector.bySql(wanted.expression()));
    } else {
      consumer.subscribe(wanted.topic(), wanted.expression());
    }
    topics.add(wanted.topic());
  }
}
