package rmqconform;

import org.json.JSONObject;

/** The other end of the protocol. */
interface Harness {
  void write(JSONObject line);

  /** Makes a callback, and blocks until it is answered. */
  default Fields ask(JSONObject question, Fields answerAfterExit) {
    return answerAfterExit;
  }

  /** Reports a fault in the driver when there is no call to answer. The client may be null. */
  default void reportFault(Throwable fault, String client) {
    fault.printStackTrace();
    write(new JSONObject().put("driver_error", fault.toString()).put("client", client));
  }
}
