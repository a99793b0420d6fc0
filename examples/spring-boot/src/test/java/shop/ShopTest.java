package shop;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import rmqconform.Cluster;
import rmqconform.Fault;
import rmqconform.FaultRule;
import rmqconform.NewMessage;
import rmqconform.WithCluster;

/** Run with: mvn test. */
@SpringBootTest
@WithCluster(topics = "Orders", groups = "Billing", quick = true)
class ShopTest {
  @Autowired private Checkout checkout;
  @Autowired private Billing billing;

  @Test
  void anOrderGetsPastABusyBroker(Cluster cluster) throws InterruptedException {
    Fault busy = cluster.fault(FaultRule.on("send").times(3).status("SYSTEM_BUSY"));

    checkout.placeOrder("order-1");

    cluster.awaitGroup("Billing");
    assertThat(busy.hits()).isEqualTo(3);
    assertThat(billing.charges()).contains("order-1");
    cluster.assertAccount();
  }

  @Test
  void anOrderThatComesTwiceIsChargedOnce(Cluster cluster) {
    cluster.inject(NewMessage.of("Orders", "order-2").keys("order-2"));
    cluster.redeliver("Billing", "order-2");

    cluster.awaitGroup("Billing");
    assertThat(billing.charges()).containsOnlyOnce("order-2");
  }

  @Test
  void aPoisonMessageBecomesADeadLetter(Cluster cluster) {
    cluster.setRetries("Billing", 2, Duration.ofMillis(100));
    cluster.inject(NewMessage.of("Orders", "rubbish"));

    assertThat(cluster.awaitGroup("Billing").deadLetters()).isEqualTo(1);
  }
}
