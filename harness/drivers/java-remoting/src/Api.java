package rmqconform;

import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.common.message.Message;

/** The parts of the client's API that differ between builds. */
final class Api {
  static final OptionalApi PRODUCER = OptionalApi.of(DefaultMQProducer.class);
  static final OptionalApi MESSAGE = OptionalApi.of(Message.class);
  static final OptionalApi SEND_RESULT = OptionalApi.of(SendResult.class);

  // Older releases keep these two in rocketmq-acl, which is not part of the client.
  static final OptionalApi SIGNING_HOOK =
      OptionalApi.named("org.apache.rocketmq.acl.common.AclClientRPCHook");
  static final OptionalApi CREDENTIALS =
      OptionalApi.named("org.apache.rocketmq.acl.common.SessionCredentials");

  private Api() {}
}
