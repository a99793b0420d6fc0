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
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageExt;
import org.apache.rocketmq.remoting.RPCHook;

/** A remoting producer. */
final class ProducerClient implements Client {
  private final DefaultMQProducer producer;
  private final boolean batchesSends;

  ProducerClient(Fields request, Fields options, Session session) throws Exception {
    String group = request.text("group");
    boolean picksAccumulatorEarly =
        Api.PRODUCER.has("getBatchMaxDelayMs") && !Api.PRODUCER.has("initProduceAccumulator");
    producer =
        picksAccumulatorEarly && !options.flag("default_identity")
            ? createInInstance(Settings.instanceName(request, options), group, options, session)
            : create(group, options, session);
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
    options.ifInteger(
        "in_flight_messages", count -> limitInFlight("setBackPressureForAsyncSendNum", count));
    options.ifInteger(
        "in_flight_mib", mib -> limitInFlight("setBackPressureForAsyncSendSize", mib << 20));
    options.ifText("compression", this::compressWith);
    batchesSends = options.has("auto_batch_ms");
    if (batchesSends) {
      Api.PRODUCER.call(producer, "setAutoBatch", true);
      Api.PRODUCER.call(producer, "batchMaxDelayMs", options.integer("auto_batch_ms"));
    }
    if (options.flag("avoid_failed_brokers")) {
      producer.setSendLatencyFaultEnable(true);
      if (Api.PRODUCER.has("setStartDetectorEnable")) {
        Api.PRODUCER.call(producer, "setStartDetectorEnable", true);
      }
    }
    options.refuseUnread("producer option");
  }

  @Override
  public void start() throws Exception {
    producer.start();
    if (!batchesSends) {
      slowDownAccumulator();
    }
  }

  /** Two threads of each producer wake every 5 ms for automatic batching, even though it is off. */
  private void slowDownAccumulator() throws Exception {
    if (Api.PRODUCER.read(producer, "getBatchMaxDelayMs") instanceof Integer delay && delay > 0) {
      // They sleep for half of this, and closing waits for each.
      Api.PRODUCER.call(producer, "batchMaxDelayMs", 200);
    }
  }

  /**
   * Older builds pick their accumulator in the constructor, by the default instance name. Producers
   * of different scenarios would then stop and restart each other's threads.
   */
  private static DefaultMQProducer createInInstance(
      String instanceName, String group, Fields options, Session session) throws Exception {
    System.setProperty("rocketmq.client.name", instanceName);
    try {
      return create(group, options, session);
    } finally {
      System.clearProperty("rocketmq.client.name");
    }
  }

  private static DefaultMQProducer create(String group, Fields options, Session session)
      throws Exception {
    RPCHook signer = Settings.signer(options);
    boolean trace = options.flag("trace");
    if (!options.flag("transactions")) {
      return trace
          ? new DefaultMQProducer(group, signer, true, null)
          : new DefaultMQProducer(group, signer);
    }
    TransactionMQProducer transactional =
        trace
            ? (TransactionMQProducer)
                Api.TRANSACTION_PRODUCER.create(null, group, signer, true, null)
            : new TransactionMQProducer(group, signer);
    transactional.setTransactionListener(new Transactions(session));
    return transactional;
  }

  private void limitInFlight(String setter, int limit) throws Exception {
    Api.PRODUCER.call(producer, "setEnableBackpressureForAsyncMode", true);
    Api.PRODUCER.call(producer, setter, limit);
  }

  private void compressWith(String codec) throws Exception {
    // A build without the setter always uses zlib.
    if (!codec.equals("zlib") || Api.PRODUCER.has("setCompressType")) {
      Object type = Api.COMPRESSION.constant(codec.toUpperCase(Locale.ROOT));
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
        call.messages(reply == null ? List.of() : List.of(reply));
      }
      case "reply" -> {
        producer.send(
            MessageUtil.createReplyMessage(call.received(Message.class), arguments.body()));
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
      case "sync" -> answer.onSuccess(Outgoing.of(call).send(producer));
      case "async" -> Outgoing.of(call).sendAsync(producer, answer);
      case "oneway" -> {
        Outgoing.of(call).sendOneway(producer);
        call.result("receipts", List.of());
      }
      case "batch" -> {
        if (call.arguments().flag("reuse")) {
          throw new Unsupported("reusing the messages of a batch");
        }
        answer.onSuccess(Outgoing.sendBatch(producer, call.arguments().objects("messages")));
      }
      case "transaction" -> {
        Message message = Messages.toSend(call, Messages.build(call.onlyMessage()));
        answer.onSuccess(producer.sendMessageInTransaction(message, null));
      }
      default -> throw new Unsupported("the send mode " + mode);
    }
  }

  /** Answers each time that it is told a result, so a callback that fires twice shows. */
  private record AnswerWithResult(Call call) implements SendCallback {
    @Override
    public void onSuccess(SendResult result) {
      call.sent(() -> Messages.receipts(result));
    }

    @Override
    public void onException(Throwable error) {
      call.asyncFailed(error);
    }
  }

  private record Transactions(Session session) implements TransactionListener {
    @Override
    public LocalTransactionState executeLocalTransaction(Message message, Object argument) {
      return state(session.execute());
    }

    @Override
    public LocalTransactionState checkLocalTransaction(MessageExt message) {
      return state(session.check(message));
    }

    private static LocalTransactionState state(String outcome) {
      return switch (outcome) {
        case "commit" -> LocalTransactionState.COMMIT_MESSAGE;
        case "rollback" -> LocalTransactionState.ROLLBACK_MESSAGE;
        default -> LocalTransactionState.UNKNOW;
      };
    }
  }
}
