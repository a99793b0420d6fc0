import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.client.producer.SendStatus;
import org.apache.rocketmq.common.message.Message;
import org.json.JSONObject;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Run with: mvn test. */
class OrdersTest {
  private Process serve;
  private JSONObject cluster;

  @BeforeEach
  void startCluster() throws Exception {
    serve =
        new ProcessBuilder("rmqconform", "serve", "--free-ports", "--topic", "Orders")
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    cluster = new JSONObject(serve.inputReader().readLine());
  }

  @AfterEach
  void stopCluster() {
    serve.destroy();
  }

  private JSONObject control(String method, String path, String body) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(cluster.getString("control") + path))
            .header("Content-Type", "application/json")
            .method(method, HttpRequest.BodyPublishers.ofString(body))
            .build();
    HttpResponse<String> reply =
        HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
    assertTrue(reply.statusCode() < 300, reply.body());
    return new JSONObject(reply.body());
  }

  @Test
  void sendThatWasNotFlushedReturnsInsteadOfThrowing() throws Exception {
    String rule =
        """
        {"id": "unflushed", "on": "send", "do": {"status": "FLUSH_DISK_TIMEOUT", "store": true}}
        """;
    control("POST", "/faults", rule);

    DefaultMQProducer producer = new DefaultMQProducer("shop");
    producer.setNamesrvAddr(cluster.getString("nameserver"));
    producer.setSendMsgTimeout(30_000);
    producer.start();
    try {
      SendResult result = producer.send(new Message("Orders", "order 1".getBytes()));
      // So an application that only catches exceptions takes this for a success.
      assertEquals(SendStatus.FLUSH_DISK_TIMEOUT, result.getSendStatus());
    } finally {
      producer.shutdown();
    }

    assertEquals(1, control("GET", "/faults/unflushed", "").getInt("hits"));
  }
}
