import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import rmqconform.Cluster;
import rmqconform.ClusterException;
import rmqconform.Fault;
import rmqconform.FaultRule;
import rmqconform.NewMessage;
import rmqconform.Requests;
import rmqconform.StoredMessage;
import rmqconform.WithCluster;

/** tests/packages.sh runs these against the installed jar, inside a copy of examples/junit. */
@WithCluster(
    topics = {"Orders", "Later:delay"},
    groups = "Billing")
class ClusterTest {
  private static Cluster previous;

  private static void askRoute(Cluster cluster) throws Exception {
    String script = System.getenv("ASK_ROUTE");
    assertEquals(0, new ProcessBuilder(script, cluster.nameserver(), "Orders").start().waitFor());
  }

  private static void assertFails(Class<? extends Throwable> kind, String cause, Executable call) {
    String message = assertThrows(kind, call).getMessage();
    assertTrue(message.contains(cause), message);
  }

  @Test
  void faultActsUntilItIsLifted(Cluster cluster) throws Exception {
    Fault busy =
        cluster.fault(FaultRule.on("route").where("topic", "Orders").skip(1).status("SYSTEM_BUSY"));
    askRoute(cluster);
    askRoute(cluster);
    busy.await();
    busy.lift();
    askRoute(cluster);

    assertEquals(1, busy.hits());
    assertEquals(2, cluster.journal(Requests.of("route").where("status", "OK")).size());
  }

  @Test
  void messagesKeepTheirBytesAndOddKeys(Cluster cluster) {
    String text = "订单 ".repeat(200);
    String key = "a&b=%/+订";
    String id = cluster.inject(NewMessage.of("Orders", text).keys(key).property("shop", "7"));
    cluster.inject(NewMessage.of("Orders", new byte[] {-1, 0}));

    List<StoredMessage> stored = cluster.messages("Orders");
    assertEquals(text, stored.get(0).body());
    assertEquals("7", stored.get(0).property("shop"));
    assertArrayEquals(new byte[] {-1, 0}, stored.get(1).bodyBytes());
    assertEquals(id, cluster.messagesWithKey(key).get(0).messageId());
    assertTrue(cluster.messagesWithId(id).get(0).history().get(0).contains("injected"));
    assertEquals(1, cluster.redeliver("Billing", key));
  }

  @Test
  void messagesComeFromEveryPage(Cluster cluster) {
    for (int number = 0; number <= 1000; number++) {
      cluster.inject(NewMessage.of("Orders", "order " + number));
    }
    assertEquals("order 1000", cluster.messages("Orders").get(1000).body());
  }

  @Test
  void clockReleasesADelayedMessage(Cluster cluster) {
    cluster.inject(NewMessage.of("Later", "remind").property("DELAY", "18"));
    assertEquals(0, cluster.messages("Later").size());
    cluster.advanceClock(Duration.ofHours(2));
    assertEquals(1, cluster.messages("Later").size());
    assertTrue(cluster.now().isAfter(Instant.now().plus(Duration.ofHours(1))));
  }

  @Test
  void errorsNameTheirCause(Cluster cluster) {
    assertFails(
        ClusterException.class,
        "at /on/0: unknown operation \"sned\"",
        () -> cluster.fault(FaultRule.on("sned").drop()));
    assertFails(
        AssertionError.class,
        "Billing did not catch up within 10 ms",
        () -> cluster.awaitGroup("Billing", Duration.ofMillis(10)));
    assertFails(AssertionError.class, "no send, poll", cluster::assertAccountStrictly);
    assertFails(ClusterException.class, "--server takes", () -> Cluster.start("--server=3"));
  }

  @RepeatedTest(2)
  void eachTestHasAClusterOfItsOwn(Cluster cluster) {
    assertEquals(cluster.nameserver(), System.getProperty("rocketmq.name-server"));
    assertNotEquals(previous, cluster);
    if (previous != null) {
      assertFails(ClusterException.class, "does not answer", previous::account);
    }
    previous = cluster;
  }

  @Nested
  @WithCluster(topics = "Payments", flags = "--server=4.9", shared = true)
  class Shared {
    private static Cluster first;

    @BeforeAll
    static void connect(Cluster cluster) {
      first = cluster;
    }

    @RepeatedTest(2)
    void clusterIsResetBetweenTests(Cluster cluster) {
      assertEquals(first, cluster);
      cluster.inject(NewMessage.of("Payments", "one"));
      assertEquals(1, cluster.messages("Payments").size());
      assertNull(System.getProperty("rmqconform.proxy"));
    }
  }

  /** The script expects this one failure, with its journal. */
  @Test
  void failsOnPurpose(Cluster cluster) throws Exception {
    askRoute(cluster);
    cluster.await(Requests.of("send"), 1, Duration.ofMillis(10));
  }
}
