package rmqconform;

import java.util.List;
import org.json.JSONObject;

/** Passes one client's callbacks to the harness, and blocks until it answers. */
interface Callbacks {
  Fields ask(JSONObject question);

  default Fields consume(List<JSONObject> messages) {
    Fields answer = ask(new JSONObject().put("callback", "consume").put("messages", messages));
    if (answer.text("outcome").equals("throw")) {
      throw new IllegalStateException("the scenario made this listener throw");
    }
    return answer;
  }

  default String execute() {
    return ask(new JSONObject().put("callback", "execute")).text("outcome");
  }

  default String check(JSONObject message) {
    return ask(new JSONObject().put("callback", "check").put("messages", List.of(message)))
        .text("outcome");
  }

  /** The protocol cannot refuse an outcome, so the listener throws and the log says why. */
  static RuntimeException cannotExpress(String outcome) {
    String reason = "this listener has no way to express the outcome " + outcome;
    System.err.println("rmqconform: " + reason);
    return new IllegalStateException(reason);
  }
}
