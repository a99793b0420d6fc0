package rmqconform;

import java.util.List;
import java.util.Locale;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.LocalTransactionState;
import org.apache.rocketmq.client.producer.SendCallback;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.client.producer.TransactionListener;
import org.apache.rocketmq.client.producer.TransactionMQProducer;
import org.apache.rocketmq.client.utils.MessageUtil;
import org.apache.rocketmq.common.compression.CompressionType;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.remoting.RPCHook;

/** A remoting producer. */
final class ProducerClient implements Client {
  private final DefaultMQProducer producer;

  ProducerClient(Fields request, Fields options, Callbacks callbacks) throws Exception {
    String group = request.text("group");
    producer =
        Api.PRODUCER.has("initProduceAccumulator")
            ? create(group, options, callbacks)
            : createWithOwnAccumulator(group, options, callbacks);
    Settings.apply(producer, request, options);
    options.ifInteger("request_timeout_ms", producer::setSendMsgTimeout);
    options.ifInteger(
        "max_attempts",
        attempts -> {
          producer.setRetryTimesWhenSendFailed(attempts - 1);
          producer.setRetryTimesWhenSendAsyncFailed(attempts - 1);
        });
    options.ifInteger(
        "attempt_timeout_ms",
        cap -> Api.PRODUCER.call(producer, "setSendMsgMaxTimeoutPerRequest", cap));
    options.ifPresent(
        "retry_not_stored", options::flag, producer::setRetryAnotherBrokerWhenNotStoreOK);
    options.ifText("compression", this::compressWith);
    options.refuseUnread("producer option");
    producer.start();
    calmAccumulator();
  }

  /** Two threads of each producer wake every 5 ms for automatic batching, even though it is off. */
  private void calmAccumulator() throws Exception {
    if (Api.PRODUCER.read(producer, "getBatchMaxDelayMs") instanceof Integer delay && delay > 0) {
      // They sleep for half of this, and closing waits for each.
      Api.PRODUCER.call(producer, "batchMaxDelayMs", 200);
    }
  }

  /**
   * Older builds pick their accumulator in the constructor, by the default instance name. Producers
   * that shared one would stop and restart each other's threads.
   */
  private static synchronized DefaultMQProducer createWithOwnAccumulator(
      String group, Fields options, Callbacks callbacks) throws Exception {
    System.setProperty("rocketmq.client.name", Settings.newInstanceName());
    return create(group, options, callbacks);
  }

  private static DefaultMQProducer create(String group, Fields options, Callbacks callbacks)
      throws Exception {
    RPCHook signer = Settings.signer(options);
    if (!options.flag("transactions")) {
      return new DefaultMQProducer(group, signer);
    }
    TransactionMQProducer transactional = new TransactionMQProducer(group, signer);
    transactional.setTransactionListener(new Transactions(callbacks));
    return transactional;
  }

  private void compressWith(String codec) throws Exception {
    CompressionType type = CompressionType.valueOf(codec.toUpperCase(Locale.ROOT));
    // A build without the setter always uses zlib.
    if (type != CompressionType.ZLIB || Api.PRODUCER.has("setCompressType")) {
      Api.PRODUCER.call(producer, "setCompressType", type);
    }
  }

  @Override
  public void handle(Call call) throws Exception {
    Fields arguments = call.arguments();
    switch (call.name()) {
      case "send" -> send(call);
      case "recall" ->
          call.result(
              "message_id",
              Api.PRODUCER.call(
                  producer,
                  "recallMessage",
                  arguments.text("topic"),
                  arguments.text("recall_handle")));
      case "request" -> {
        Message reply =
            Outgoing.of(arguments.object("message"))
                .request(producer, arguments.number("timeout_ms"));
        call.result("messages", reply == null ? List.of() : List.of(Messages.describe(reply)));
      }
      case "reply" -> {
        producer.send(
            MessageUtil.createReplyMessage(Received.named(call, Message.class), arguments.body()));
        call.done();
      }
      case "queues" ->
          call.result(
              "queues",
              Messages.describeQueues(producer.fetchPublishMessageQueues(arguments.text("topic"))));
      default -> throw call.unsupported();
    }
  }

  @Override
  public void close() {
    producer.shutdown();
  }

  private void send(Call call) throws Exception {
    AnswerWithResult answer = new AnswerWithResult(call);
    String mode = call.arguments().text("mode");
    switch (mode) {
      case "sync" -> answer.onSuccess(Outgoing.of(call.onlyMessage()).send(producer));
      case "async" -> Outgoing.of(call.onlyMessage()).sendAsync(producer, answer);
      case "oneway" -> {
        Outgoing.of(call.onlyMessage()).sendOneway(producer);
        call.result("receipts", List.of());
      }
      case "batch" ->
          answer.onSuccess(Outgoing.sendBatch(producer, call.arguments().objects("messages")));
      case "transaction" ->
          answer.onSuccess(
              producer.sendMessageInTransaction(Messages.build(call.onlyMessage()), null));
      default -> throw new Unsupported("the send mode " + mode);
    }
  }

  /** Answers each time that it is told a result, so a callback that fires twice shows. */
  private record AnswerWithResult(Call call) implements SendCallback {
    @Override
    public void onSuccess(SendResult result) {
      call.result("receipts", Messages.receipts(result));
    }

    @Override
    public void onException(Throwable error) {
      call.clientFailed(error);
    }
  }

  private record Transactions(Callbacks callbacks) implements TransactionListener {
    @Override
    public LocalTransactionState executeLocalTransaction(Message message, Object argument) {
      return state(callbacks.execute());
    }

    @Override
    public LocalTransactionState checkLocalTransaction(MessageExt message) {
      return state(callbacks.check(Messages.describe(message)));
    }

    private static LocalTransactionState state(String outcome) {
      return switch (outcome) {
        case "commit" -> LocalTransactionState.COMMIT_MESSAGE;
        case "rollback" -> LocalTransactionState.ROLLBACK_MESSAGE;
        case "unknown" -> LocalTransactionState.UNKNOW;
        default -> throw Callbacks.cannotExpress(outcome);
      };
    }
  }
}
