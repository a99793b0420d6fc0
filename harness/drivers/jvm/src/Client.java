package rmqconform;

/** A started producer or consumer. */
interface Client {
  /** Makes the call and answers it, now or from a callback. What it throws becomes the answer. */
  void handle(Call call) throws Exception;

  void close() throws Exception;
}
