package shop;

/** Tells billing about an order. The Spring profile chooses the careless or the careful one. */
interface Checkout {
  /** Returns whether the broker confirmed the message. */
  boolean placeOrder(String order) throws InterruptedException;
}
