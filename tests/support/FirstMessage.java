import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.rocketmq.client.consumer.DefaultLitePullConsumer;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.client.producer.SendStatus;
import org.apache.rocketmq.common.consumer.ConsumeFromWhere;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageExt;

/** The tutorial's application. Its arguments are a NameServer, and "produce" or "consume". */
final class FirstMessage {
  private static final String TOPIC = "DocsFirstMessage";
  private static final int COUNT = 5;

  private FirstMessage() {}

  public static void main(String[] arguments) throws Exception {
    switch (arguments[1]) {
      case "produce" -> produce(arguments[0]);
      case "consume" -> consume(arguments[0]);
      default -> throw new IllegalArgumentException("Unknown command: " + arguments[1]);
    }
  }

  private static void produce(String nameserver) throws Exception {
    DefaultMQProducer producer = new DefaultMQProducer("docs_first_message_producer");
    producer.setNamesrvAddr(nameserver);
    // The first send also loads the client's classes, which is slow on a busy machine.
    producer.setSendMsgTimeout(30_000);
    producer.start();
    try {
      for (int index = 0; index < COUNT; index++) {
        byte[] body = ("message " + index).getBytes(StandardCharsets.UTF_8);
        SendResult result = producer.send(new Message(TOPIC, body));
        if (result.getSendStatus() != SendStatus.SEND_OK) {
          throw new IllegalStateException("Not sent: " + result);
        }
        System.out.println("SENT " + result.getMsgId());
      }
    } finally {
      producer.shutdown();
    }
  }

  private static void consume(String nameserver) throws Exception {
    DefaultLitePullConsumer consumer = new DefaultLitePullConsumer("docs_first_message_consumer");
    consumer.setNamesrvAddr(nameserver);
    consumer.setAutoCommit(false);
    consumer.setConsumeFromWhere(ConsumeFromWhere.CONSUME_FROM_FIRST_OFFSET);
    consumer.subscribe(TOPIC, "*");
    consumer.start();
    try {
      System.out.println("CONSUMER_STARTED");
      Instant deadline = Instant.now().plus(Duration.ofMinutes(2));
      int received = 0;
      while (received < COUNT) {
        if (Instant.now().isAfter(deadline)) {
          throw new IllegalStateException("Received only " + received + " messages");
        }
        List<MessageExt> messages = consumer.poll(1000);
        messages.forEach(message -> System.out.println("RECEIVED " + message.getMsgId()));
        received += messages.size();
        consumer.commit();
      }
    } finally {
      consumer.shutdown();
    }
  }
}
