package rmqconform;

import org.apache.rocketmq.client.apis.ClientConfigurationBuilder;
import org.apache.rocketmq.client.apis.ClientServiceProvider;
import org.apache.rocketmq.client.apis.message.MessageBuilder;
import org.apache.rocketmq.client.apis.message.MessageView;
import org.apache.rocketmq.client.apis.producer.Producer;
import org.apache.rocketmq.client.apis.producer.SendReceipt;

/** The client's entry point, and the parts of its API that differ between builds. */
final class Api {
  static final ClientServiceProvider SERVICES = ClientServiceProvider.loadService();

  static final OptionalApi PROVIDER = OptionalApi.of(ClientServiceProvider.class);
  static final OptionalApi CONFIGURATION_BUILDER = OptionalApi.of(ClientConfigurationBuilder.class);
  static final OptionalApi MESSAGE_BUILDER = OptionalApi.of(MessageBuilder.class);
  static final OptionalApi MESSAGE_VIEW = OptionalApi.of(MessageView.class);
  static final OptionalApi PRODUCER = OptionalApi.of(Producer.class);
  static final OptionalApi SEND_RECEIPT = OptionalApi.of(SendReceipt.class);
  static final OptionalApi PUSH_BUILDER = named("consumer.PushConsumerBuilder");
  static final OptionalApi RECALL_RECEIPT = named("producer.RecallReceipt");
  static final OptionalApi SUSPEND = named("consumer.ConsumeResultSuspend");
  static final OptionalApi OFFSET_OPTION = named("consumer.OffsetOption");
  static final OptionalApi LITE_PUSH = named("consumer.LitePushConsumer");
  static final OptionalApi LITE_PUSH_BUILDER = named("consumer.LitePushConsumerBuilder");
  static final OptionalApi LITE_SIMPLE = named("consumer.LiteSimpleConsumer");
  static final OptionalApi LITE_SIMPLE_BUILDER = named("consumer.LiteSimpleConsumerBuilder");

  private Api() {}

  private static OptionalApi named(String name) {
    return OptionalApi.named("org.apache.rocketmq.client.apis." + name);
  }
}
