package rmqconform;

import java.time.Duration;
import java.util.List;
import org.apache.rocketmq.client.apis.consumer.ConsumeResult;
import org.apache.rocketmq.client.apis.consumer.MessageListener;
import org.apache.rocketmq.client.apis.message.MessageView;

/** The listener of both push kinds. */
final class Listener implements MessageListener {
  private final Callbacks callbacks;

  Listener(Fields options, Callbacks callbacks) {
    this.callbacks = callbacks;
    if (options.has("batch_size") && options.integer("batch_size") != 1) {
      throw new Unsupported("a listener that takes several messages");
    }
  }

  @Override
  public ConsumeResult consume(MessageView message) {
    Fields answer = callbacks.consume(List.of(Messages.describe(message)));
    String outcome = answer.text("outcome");
    return switch (outcome) {
      case "ok" -> ConsumeResult.SUCCESS;
      case "fail" -> ConsumeResult.FAILURE;
      case "partial" ->
          answer.integer("accept") > 0 ? ConsumeResult.SUCCESS : ConsumeResult.FAILURE;
      case "suspend" -> suspend(answer.duration("suspend_ms"));
      default -> throw Callbacks.cannotExpress(outcome);
    };
  }

  private static ConsumeResult suspend(Duration duration) {
    try {
      return (ConsumeResult) Api.SUSPEND.call(null, "of", duration);
    } catch (Exception refusal) {
      throw Callbacks.cannotExpress("suspend: " + refusal.getMessage());
    }
  }
}
