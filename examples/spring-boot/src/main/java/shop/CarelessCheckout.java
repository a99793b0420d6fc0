package shop;

import org.apache.rocketmq.spring.core.RocketMQTemplate;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Profile;
import org.springframework.messaging.MessagingException;
import org.springframework.stereotype.Service;

/** Trusts the client's own retries. If they run out, the order is only a line in the log. */
@Service
@Profile("careless")
class CarelessCheckout implements Checkout {
  private final RocketMQTemplate rocketmq;

  CarelessCheckout(RocketMQTemplate rocketmq) {
    this.rocketmq = rocketmq;
  }

  @Override
  public boolean placeOrder(String order) {
    try {
      rocketmq.syncSend("Orders", order);
      return true;
    } catch (MessagingException error) {
      LoggerFactory.getLogger(getClass()).warn("Could not send {}", order);
      return false;
    }
  }
}
