package rmqconform;

import java.time.Duration;
import java.util.List;
import org.apache.rocketmq.client.apis.consumer.ConsumeResult;
import org.apache.rocketmq.client.apis.consumer.MessageListener;
import org.apache.rocketmq.client.apis.message.MessageView;

/** The listener of both push kinds. */
final class Listener implements MessageListener {
  private final Session session;

  Listener(Fields options, Session session) {
    this.session = session;
    if (options.has("batch_size") && options.integer("batch_size") != 1) {
      throw new Unsupported("a listener that takes several messages");
    }
  }

  @Override
  public ConsumeResult consume(MessageView message) {
    return session.consume(List.of(message), Listener::result);
  }

  private static ConsumeResult result(Fields answer) {
    return switch (answer.text("outcome")) {
      case "ok" -> ConsumeResult.SUCCESS;
      case "partial" ->
          answer.integer("accept") > 0 ? ConsumeResult.SUCCESS : ConsumeResult.FAILURE;
      case "suspend" ->
          Api.SUSPEND.exists() ? suspend(answer.duration("suspend_ms")) : ConsumeResult.FAILURE;
      default -> ConsumeResult.FAILURE;
    };
  }

  private static ConsumeResult suspend(Duration duration) {
    try {
      return (ConsumeResult) Api.SUSPEND.call(null, "of", duration);
    } catch (Exception refusal) {
      throw new DriverFault("the client refuses this suspend: " + refusal.getMessage());
    }
  }
}
