package rmqconform;

import org.apache.rocketmq.client.ClientConfig;
import org.apache.rocketmq.client.consumer.DefaultLitePullConsumer;
import org.apache.rocketmq.client.consumer.DefaultMQPushConsumer;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.client.producer.TransactionMQProducer;
import org.apache.rocketmq.common.message.Message;

/** The parts of the client's API that differ between builds. */
final class Api {
  static final OptionalApi PRODUCER = OptionalApi.of(DefaultMQProducer.class);
  static final OptionalApi TRANSACTION_PRODUCER = OptionalApi.of(TransactionMQProducer.class);
  static final OptionalApi PUSH = OptionalApi.of(DefaultMQPushConsumer.class);
  static final OptionalApi PULL = OptionalApi.of(DefaultLitePullConsumer.class);
  static final OptionalApi CONFIG = OptionalApi.of(ClientConfig.class);
  static final OptionalApi MESSAGE = OptionalApi.of(Message.class);
  static final OptionalApi SEND_RESULT = OptionalApi.of(SendResult.class);
  static final OptionalApi COMPRESSION =
      OptionalApi.named("org.apache.rocketmq.common.compression.CompressionType");
  static final OptionalApi MESSAGE_MODEL =
      OptionalApi.named(
          "org.apache.rocketmq.remoting.protocol.heartbeat.MessageModel",
          "org.apache.rocketmq.common.protocol.heartbeat.MessageModel");

  // Older releases keep these two in rocketmq-acl, which is not part of the client.
  static final OptionalApi SIGNING_HOOK =
      OptionalApi.named("org.apache.rocketmq.acl.common.AclClientRPCHook");
  static final OptionalApi CREDENTIALS =
      OptionalApi.named("org.apache.rocketmq.acl.common.SessionCredentials");

  private Api() {}
}
