package rmqconform;

/** A producer or consumer. */
interface Client {
  /** Other calls may come while this runs. A client that its builder has started does nothing. */
  default void start() throws Exception {}

  /** Makes the call and answers it, now or from a callback. What it throws becomes the answer. */
  void handle(Call call) throws Exception;

  void close() throws Exception;
}
