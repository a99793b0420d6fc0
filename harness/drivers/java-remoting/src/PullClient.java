package rmqconform;

import java.util.HashSet;
import java.util.Set;
import org.apache.rocketmq.client.consumer.DefaultLitePullConsumer;
import org.apache.rocketmq.client.consumer.MessageSelector;
import org.apache.rocketmq.client.exception.MQClientException;
import org.apache.rocketmq.common.message.MessageQueue;
import org.apache.rocketmq.remoting.protocol.heartbeat.MessageModel;

/** A LitePull consumer that subscribes, so its queues come from rebalancing. */
final class PullClient implements Client {
  private final DefaultLitePullConsumer consumer;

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
    if (options.flag("broadcast")) {
      consumer.setMessageModel(MessageModel.BROADCASTING);
    }
    options.refuseUnread("pull consumer option");
    for (Fields subscription : request.objects("subscriptions")) {
      subscribe(Subscription.of(subscription));
    }
    consumer.start();
  }

  @Override
  public void handle(Call call) throws MQClientException {
    Fields arguments = call.arguments();
    switch (call.name()) {
      case "receive" ->
          call.result(
              "messages", Messages.describeAll(consumer.poll(arguments.number("timeout_ms"))));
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

  private void command(Call call) throws MQClientException {
    Fields arguments = call.arguments();
    switch (call.name()) {
      case "commit" -> consumer.commit(assignment(), true);
      case "seek" ->
          consumer.seek(
              Messages.queue(arguments.text("topic"), arguments), arguments.number("offset"));
      case "pause" -> consumer.pause(assignment());
      case "resume" -> consumer.resume(assignment());
      case "subscribe" -> subscribe(Subscription.of(arguments));
      case "unsubscribe" -> consumer.unsubscribe(arguments.text("topic"));
      default -> throw call.unsupported();
    }
    call.done();
  }

  /** A copy, because the client returns a live view of its own table. */
  private Set<MessageQueue> assignment() throws MQClientException {
    return new HashSet<>(consumer.assignment());
  }

  private void subscribe(Subscription wanted) throws MQClientException {
    if (wanted.sql()) {
      consumer.subscribe(wanted.topic(), MessageSelector.bySql(wanted.expression()));
    } else {
      consumer.subscribe(wanted.topic(), wanted.expression());
    }
  }
}
