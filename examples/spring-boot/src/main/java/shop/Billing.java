package shop;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.rocketmq.spring.annotation.RocketMQMessageListener;
import org.apache.rocketmq.spring.core.RocketMQListener;
import org.springframework.stereotype.Service;

/** Charges each order once, however often its message comes. */
@Service
@RocketMQMessageListener(topic = "Orders", consumerGroup = "Billing")
class Billing implements RocketMQListener<String> {
  private final List<String> charges = new ArrayList<>();

  @Override
  public synchronized void onMessage(String order) {
    if (!order.startsWith("order-")) {
      throw new IllegalArgumentException("This is no order: " + order);
    }
    if (!charges.contains(order)) {
      charges.add(order);
      notifyAll();
    }
  }

  synchronized List<String> charges() {
    return List.copyOf(charges);
  }

  /** After a broker restart, a consumer can need half a minute to get messages again. */
  synchronized boolean awaitCharges(List<String> orders) throws InterruptedException {
    Instant deadline = Instant.now().plus(Duration.ofMinutes(2));
    while (!charges.containsAll(orders) && Instant.now().isBefore(deadline)) {
      wait(1000);
    }
    return charges.containsAll(orders);
  }
}
