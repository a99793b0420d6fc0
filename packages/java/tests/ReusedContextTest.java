package shop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;
import rmqconform.Cluster;
import rmqconform.Requests;
import rmqconform.WithCluster;

/** tests/packages.sh runs this beside ShopTest, whose application context Spring then reuses. */
@SpringBootTest
@WithCluster(topics = "Orders", groups = "Billing", quick = true)
class ReusedContextTest {
  @Autowired private Cluster bean;
  @Autowired private Checkout checkout;

  @Value("${rocketmq.name-server}")
  private String nameserver;

  @Nested
  class Inner {
    @Test
    void theApplicationStillHasItsCluster(Cluster cluster) throws InterruptedException {
      assertThat(cluster).isSameAs(bean);
      assertThat(nameserver).isEqualTo(cluster.nameserver());
      checkout.placeOrder("order-9");
      cluster.await(Requests.of("receive").where("messages.body", "order-9"));
    }
  }
}
