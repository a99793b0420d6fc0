package shop;

import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** Places twenty orders, and waits until billing has charged those that the broker accepted. */
@SpringBootApplication
public class Shop {
  private final Checkout checkout;
  private final Billing billing;

  Shop(Checkout checkout, Billing billing) {
    this.checkout = checkout;
    this.billing = billing;
  }

  boolean placeOrders() throws InterruptedException {
    List<String> sent = new ArrayList<>();
    for (int number = 1; number <= 20; number++) {
      if (checkout.placeOrder("order-" + number)) {
        sent.add("order-" + number);
      }
    }
    return billing.awaitCharges(sent);
  }

  public static void main(String[] arguments) throws InterruptedException {
    boolean charged;
    try (ConfigurableApplicationContext context = SpringApplication.run(Shop.class, arguments)) {
      charged = context.getBean(Shop.class).placeOrders();
    }
    System.out.println(charged ? "The shop saw no problem" : "Some orders were never charged");
    System.exit(charged ? 0 : 1);
  }
}
