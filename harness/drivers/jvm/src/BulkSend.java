package rmqconform;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.json.JSONArray;
import org.json.JSONObject;

/** The call {@code send_many}. It makes an ordinary {@code send} call for each message. */
final class BulkSend {
  private static final int MOST_IN_FLIGHT = 64;

  private final Client client;
  private final Call call;
  private final String template;
  private final String prefix;
  private final String mode;
  private final int first;
  private final int count;
  private final int bodySize;
  private final int groups;
  private final int threads;
  private final int slots;
  private final Semaphore freeSlots;
  private final BitSet ended = new BitSet();
  private final List<JSONObject> failed = new ArrayList<>();
  private final List<Integer> repeated = new ArrayList<>();

  /** An answer that is not the client's ends the whole call. */
  private volatile JSONObject refusal;

  BulkSend(Client client, Call call) {
    this.client = client;
    this.call = call;
    Fields arguments = call.arguments();
    template = arguments.value("message").toString();
    prefix = arguments.text("prefix");
    mode = arguments.has("mode") ? arguments.text("mode") : "sync";
    first = arguments.integer("first", 0);
    count = arguments.integer("count");
    bodySize = arguments.integer("body_size", 0);
    groups = arguments.integer("message_groups", 0);
    threads = arguments.integer("threads", 1);
    slots =
        switch (mode) {
          case "sync" -> threads;
          case "async" -> MOST_IN_FLIGHT;
          default -> throw new DriverFault("send_many has no mode " + mode);
        };
    freeSlots = new Semaphore(slots);
  }

  JSONObject run(Executor executor) {
    DriverThread.runEach(executor, threads, this::sendShare);
    freeSlots.acquireUninterruptibly(slots);
    if (refusal != null) {
      Call.requireClientAnswer(refusal);
    }
    synchronized (this) {
      return new JSONObject().put("failed", failed).put("repeated", repeated);
    }
  }

  private void sendShare(int thread) {
    for (int index = first; index < first + count && refusal == null; index++) {
      if ((groups > 0 ? index % groups : index) % threads == thread) {
        send(index);
      }
    }
  }

  private void send(int index) {
    byte[] text = (prefix + index).getBytes(StandardCharsets.UTF_8);
    byte[] body = Arrays.copyOf(text, Math.max(text.length, bodySize));
    Arrays.fill(body, text.length, body.length, (byte) '.');
    JSONObject message =
        new JSONObject(template).put("body_base64", Base64.getEncoder().encodeToString(body));
    if (groups > 0) {
      message.put("message_group", "g" + index % groups);
    }
    JSONObject send = new JSONObject().put("mode", mode).put("messages", List.of(message));
    freeSlots.acquireUninterruptibly();
    call.makePart(client, "send", send, answer -> end(index, answer));
  }

  private synchronized void end(int index, JSONObject answer) {
    if (ended.get(index - first)) {
      repeated.add(index);
      return;
    }
    ended.set(index - first);
    JSONObject failure = new JSONObject().put("index", index);
    if (answer.has("error")) {
      failed.add(failure.put("error", answer.getJSONObject("error").get("message")));
    } else if (answer.has("result")) {
      JSONArray receipts = answer.getJSONObject("result").getJSONArray("receipts");
      String status =
          receipts.isEmpty() ? "NO_RECEIPT" : receipts.getJSONObject(0).optString("status");
      if (!status.equals("SEND_OK")) {
        failed.add(failure.put("status", status));
      }
    } else {
      refusal = answer;
    }
    freeSlots.release();
  }
}
