package shop;

import org.apache.rocketmq.client.producer.SendStatus;
import org.apache.rocketmq.spring.core.RocketMQTemplate;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Profile;
import org.springframework.messaging.MessagingException;
import org.springframework.stereotype.Service;

/** Sends an order again until the broker confirms it. So billing may get it more than once. */
@Service
@Profile("careful")
class CarefulCheckout implements Checkout {
  private static final int ATTEMPTS = 10;

  private final RocketMQTemplate rocketmq;

  CarefulCheckout(RocketMQTemplate rocketmq) {
    this.rocketmq = rocketmq;
  }

  @Override
  public boolean placeOrder(String order) throws InterruptedException {
    for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
      try {
        // A message that was not flushed comes back as a status, and not as an exception.
        if (rocketmq.syncSend("Orders", order).getSendStatus() == SendStatus.SEND_OK) {
          return true;
        }
      } catch (MessagingException error) {
        LoggerFactory.getLogger(getClass()).warn("Attempt {} to send {} failed", attempt, order);
      }
      Thread.sleep(100L * attempt);
    }
    throw new IllegalStateException("The broker never confirmed " + order);
  }
}
