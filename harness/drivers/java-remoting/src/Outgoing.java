package rmqconform;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.MessageQueueSelector;
import org.apache.rocketmq.client.producer.SendCallback;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.client.producer.selector.SelectMessageQueueByHash;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageQueue;

/**
 * A message and where it goes: to a named queue, by its group's hash, or where the client likes.
 */
record Outgoing(Message message, MessageQueue queue, String group) {
  private static final MessageQueueSelector BY_HASH = new SelectMessageQueueByHash();

  static Outgoing of(Fields fields) throws Exception {
    MessageQueue queue =
        fields.has("queue") ? Messages.queue(fields.text("topic"), fields.object("queue")) : null;
    String group = fields.has("message_group") ? fields.text("message_group") : null;
    if (queue != null && group != null) {
      throw new Unsupported("a message with both a queue and a message group");
    }
    return new Outgoing(Messages.build(fields), queue, group);
  }

  /** The message of a send that is not a batch. */
  static Outgoing of(Call call) throws Exception {
    Outgoing built = of(call.onlyMessage());
    return new Outgoing(Messages.toSend(call, built.message), built.queue, built.group);
  }

  SendResult send(DefaultMQProducer producer) throws Exception {
    if (queue != null) {
      return producer.send(message, queue);
    }
    return group == null ? producer.send(message) : producer.send(message, BY_HASH, group);
  }

  void sendAsync(DefaultMQProducer producer, SendCallback callback) throws Exception {
    if (queue != null) {
      producer.send(message, queue, callback);
    } else if (group != null) {
      producer.send(message, BY_HASH, group, callback);
    } else {
      producer.send(message, callback);
    }
  }

  void sendOneway(DefaultMQProducer producer) throws Exception {
    if (queue != null) {
      producer.sendOneway(message, queue);
    } else if (group != null) {
      producer.sendOneway(message, BY_HASH, group);
    } else {
      producer.sendOneway(message);
    }
  }

  Message request(DefaultMQProducer producer, long timeoutMillis) throws Exception {
    if (queue != null) {
      return producer.request(message, queue, timeoutMillis);
    }
    return group == null
        ? producer.request(message, timeoutMillis)
        : producer.request(message, BY_HASH, group, timeoutMillis);
  }

  static SendResult sendBatch(DefaultMQProducer producer, List<Fields> batch) throws Exception {
    List<Message> messages = new ArrayList<>();
    MessageQueue queue = null;
    for (Fields fields : batch) {
      Outgoing next = of(fields);
      if (next.group != null || !messages.isEmpty() && !Objects.equals(queue, next.queue)) {
        throw new Unsupported("a batch with message groups or several queues");
      }
      queue = next.queue;
      messages.add(next.message);
    }
    return queue == null ? producer.send(messages) : producer.send(messages, queue);
  }
}
