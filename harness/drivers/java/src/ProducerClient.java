package rmqconform;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.apache.rocketmq.client.apis.ClientConfiguration;
import org.apache.rocketmq.client.apis.ClientException;
import org.apache.rocketmq.client.apis.message.Message;
import org.apache.rocketmq.client.apis.producer.Producer;
import org.apache.rocketmq.client.apis.producer.ProducerBuilder;
import org.apache.rocketmq.client.apis.producer.SendReceipt;
import org.apache.rocketmq.client.apis.producer.Transaction;
import org.apache.rocketmq.client.apis.producer.TransactionResolution;
import org.json.JSONObject;

/** A gRPC producer. */
final class ProducerClient implements Client {
  private final Producer producer;
  private final Session session;

  ProducerClient(Fields request, Fields options, ClientConfiguration configuration, Session session)
      throws Exception {
    this.session = session;
    ProducerBuilder builder =
        Api.SERVICES
            .newProducerBuilder()
            .setClientConfiguration(configuration)
            .setTopics(request.texts("topics").toArray(String[]::new));
    options.ifInteger("max_attempts", builder::setMaxAttempts);
    if (options.flag("transactions")) {
      builder.setTransactionChecker(message -> resolution(session.check(message)));
    }
    options.refuseUnread("producer option");
    producer = builder.build();
  }

  @Override
  public void handle(Call call) throws Exception {
    switch (call.name()) {
      case "send" -> send(call);
      case "recall" -> recall(call);
      default -> throw call.unsupported();
    }
  }

  @Override
  public void close() throws IOException {
    producer.close();
  }

  private void send(Call call) throws Exception {
    String mode = call.arguments().text("mode");
    switch (mode) {
      case "sync" -> report(call, producer.send(message(call)));
      case "async" -> sendAsync(call, message(call));
      case "transaction" -> report(call, sendInTransaction(message(call)));
      default -> throw new Unsupported("the send mode " + mode);
    }
  }

  /** A built message is immutable, so it can be sent again only as it is. */
  private static Message message(Call call) throws Exception {
    return call.messageToSend(
        Messages.build(call.onlyMessage()),
        Message.class,
        (message, changes) -> changes.refuseUnread("change to a built message's"));
  }

  private void sendAsync(Call call, Message message) {
    producer
        .sendAsync(message)
        .whenComplete(
            (receipt, error) -> {
              if (error == null) {
                report(call, receipt);
              } else {
                call.asyncFailed(error);
              }
            });
  }

  private SendReceipt sendInTransaction(Message message) throws ClientException {
    Transaction transaction = producer.beginTransaction();
    SendReceipt receipt = producer.send(message, transaction);
    TransactionResolution resolution = resolution(session.execute());
    if (resolution == TransactionResolution.COMMIT) {
      transaction.commit();
    } else if (resolution == TransactionResolution.ROLLBACK) {
      transaction.rollback();
    }
    return receipt;
  }

  private void recall(Call call) throws Exception {
    Fields arguments = call.arguments();
    Object receipt =
        Api.PRODUCER.call(
            producer, "recallMessage", arguments.text("topic"), arguments.text("recall_handle"));
    call.result(
        "message_id", Objects.toString(Api.RECALL_RECEIPT.read(receipt, "getMessageId"), null));
  }

  private static TransactionResolution resolution(String outcome) {
    return TransactionResolution.valueOf(outcome.toUpperCase(Locale.ROOT));
  }

  private static void report(Call call, SendReceipt receipt) {
    call.sent(() -> receipt == null ? List.of() : List.of(describe(receipt)));
  }

  private static JSONObject describe(SendReceipt receipt) {
    Object recallHandle = Api.SEND_RECEIPT.read(receipt, "getRecallHandle");
    return new JSONObject()
        .put("status", "SEND_OK")
        .put("message_id", Objects.toString(receipt.getMessageId(), null))
        .put("recall_handle", "".equals(recallHandle) ? null : recallHandle);
  }
}
