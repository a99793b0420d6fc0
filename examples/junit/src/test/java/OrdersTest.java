import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.client.producer.SendStatus;
import org.apache.rocketmq.common.message.Message;
import org.junit.jupiter.api.Test;
import rmqconform.Cluster;
import rmqconform.Fault;
import rmqconform.FaultRule;
import rmqconform.WithCluster;

/** Run with: mvn test. */
@WithCluster(topics = "Orders")
class OrdersTest {
  @Test
  void sendThatWasNotFlushedReturnsInsteadOfThrowing(Cluster cluster) throws Exception {
    Fault unflushed = cluster.fault(FaultRule.on("send").status("FLUSH_DISK_TIMEOUT").store());

    DefaultMQProducer producer = new DefaultMQProducer("shop");
    producer.setNamesrvAddr(cluster.nameserver());
    producer.setSendMsgTimeout(30_000);
    producer.start();
    try {
      SendResult result = producer.send(new Message("Orders", "order 1".getBytes(UTF_8)));
      // So an application that only catches exceptions takes this for a success.
      assertEquals(SendStatus.FLUSH_DISK_TIMEOUT, result.getSendStatus());
    } finally {
      producer.shutdown();
    }

    assertEquals(1, unflushed.hits());
    cluster.assertAccount();
  }
}
