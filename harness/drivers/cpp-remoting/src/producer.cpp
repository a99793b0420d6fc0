#include <DefaultMQProducer.h>
#include <TransactionMQProducer.h>

#include <mutex>

#include "clients.hpp"

namespace cpp_remoting {
namespace {

std::string name_of(rocketmq::SendStatus status) {
  switch (status) {
    case rocketmq::SEND_OK:
      return "SEND_OK";
    case rocketmq::SEND_FLUSH_DISK_TIMEOUT:
      return "FLUSH_DISK_TIMEOUT";
    case rocketmq::SEND_FLUSH_SLAVE_TIMEOUT:
      return "FLUSH_SLAVE_TIMEOUT";
    case rocketmq::SEND_SLAVE_NOT_AVAILABLE:
      return "SLAVE_NOT_AVAILABLE";
  }
  return "SendStatus " + std::to_string(status);
}

Json result_of(rocketmq::SendResult sent) {
  const rocketmq::MQMessageQueue queue = sent.getMessageQueue();
  Json receipt = {{"status", name_of(sent.getSendStatus())},
                  {"queue", queue.getQueueId()},
                  {"queue_offset", sent.getQueueOffset()}};
  driver::add_text(receipt, "topic", queue.getTopic());
  driver::add_text(receipt, "broker", queue.getBrokerName());
  driver::add_text(receipt, "message_id", sent.getMsgId());
  driver::add_text(receipt, "offset_message_id", sent.getOffsetMsgId());
  driver::add_text(receipt, "transaction_id", sent.getTransactionId());
  return {{"receipts", Json::array({receipt})}};
}

// The fields that differ, and of the properties only the entries that differ.
Json changes_between(const Json& before, const Json& after) {
  for (const auto& field : before.items()) {
    if (!after.contains(field.key())) {
      throw driver::Unsupported("removing " + field.key() + " from a reused message");
    }
  }
  Json changes = Json::object();
  for (const auto& field : after.items()) {
    const Json old = before.value(field.key(), Json());
    if (field.key() == "properties" && !old.is_null()) {
      changes[field.key()] = changes_between(old, field.value());
    } else if (field.value() != old) {
      changes[field.key()] = field.value();
    }
  }
  return changes;
}

// Calls `send` with the queue that the message names, or with no argument.
auto with_queue(const Json& call, const auto& send) {
  const Json& fields = call.at("messages").at(0);
  if (!fields.contains("queue")) {
    return send();
  }
  return send(
      rocketmq::MQMessageQueue(fields.at("topic"), fields.at("queue").at("broker"), fields.at("queue").at("queue")));
}

class SendCompletion : public rocketmq::AutoDeleteSendCallBack {
 public:
  explicit SendCompletion(driver::Completion complete) : complete_(std::move(complete)) {}

  void onSuccess(rocketmq::SendResult& sent) override {
    complete_([&] { return result_of(sent); });
  }
  void onException(rocketmq::MQException& error) override {
    complete_([&]() -> Json { throw error; });
  }

 private:
  driver::Completion complete_;
};

class Transactions : public rocketmq::TransactionListener {
 public:
  explicit Transactions(std::shared_ptr<driver::Callbacks> callbacks) : callbacks_(std::move(callbacks)) {}

  rocketmq::LocalTransactionState executeLocalTransaction(const rocketmq::MQMessage& /*message*/,
                                                          void* /*argument*/) override {
    return state_of(callbacks_->execute());
  }
  rocketmq::LocalTransactionState checkLocalTransaction(const rocketmq::MQMessageExt& message) override {
    return state_of(callbacks_->check([&] { return std::vector{received(message)}; }));
  }

 private:
  static rocketmq::LocalTransactionState state_of(const std::string& outcome) {
    if (outcome == "unknown") {
      return rocketmq::UNKNOWN;
    }
    return outcome == "commit" ? rocketmq::COMMIT_MESSAGE : rocketmq::ROLLBACK_MESSAGE;
  }

  std::shared_ptr<driver::Callbacks> callbacks_;
};

// What DefaultMQProducer and TransactionMQProducer have in common.
template <typename Producer>
class AnyProducer : public driver::Client {
 public:
  explicit AnyProducer(const Json& start) : producer_(start.at("group").get<std::string>()) {
    configure(producer_, start);
    producer_.setSendMsgTimeout(start.at("options").at("request_timeout_ms"));
  }

  void start() override { producer_.start(); }
  void close() override { producer_.shutdown(); }

 protected:
  // A new message, or with `reuse` the previous one.
  std::shared_ptr<rocketmq::MQMessage> message_for(const Json& call) {
    const Json& fields = call.at("messages").at(0);
    const std::scoped_lock lock(mutex_);
    if (call.value("reuse", false) && previous_) {
      set_fields(*previous_, changes_between(previous_fields_, fields));
    } else {
      previous_ = new_message(fields);
    }
    previous_fields_ = fields;
    return previous_;
  }

  static std::shared_ptr<rocketmq::MQMessage> new_message(const Json& fields) {
    auto message = std::make_shared<rocketmq::MQMessage>();
    set_fields(*message, fields);
    return message;
  }

  Producer producer_;

 private:
  std::mutex mutex_;
  std::shared_ptr<rocketmq::MQMessage> previous_;
  Json previous_fields_;
};

class PlainProducer : public AnyProducer<rocketmq::DefaultMQProducer> {
 public:
  explicit PlainProducer(const Json& start) : AnyProducer(start) {
    // Both settings count the first attempt too.
    driver::if_given<int>(start.at("options"), "max_attempts", [&](auto attempts) {
      producer_.setRetryTimes(attempts);
      producer_.setRetryTimes4Async(attempts);
    });
  }

  Json send(const Json& call) override {
    const std::string mode = call.at("mode");
    if (mode == "batch") {
      return send_batch(call);
    }
    if (mode != "sync" && mode != "oneway") {
      throw driver::Unsupported("the mode " + mode + " in DefaultMQProducer");
    }
    const auto message = message_for(call);
    if (mode == "sync") {
      return result_of(with_queue(call, [&](const auto&... queue) { return producer_.send(*message, queue...); }));
    }
    with_queue(call, [&](const auto&... queue) { producer_.sendOneway(*message, queue...); });
    return {{"receipts", Json::array()}};
  }

  void send_async(const Json& call, const driver::Completion& complete) override {
    const auto message = message_for(call);
    with_queue(call, [&](const auto&... queue) { producer_.send(*message, queue..., new SendCompletion(complete)); });
  }

 private:
  Json send_batch(const Json& call) {
    if (call.value("reuse", false)) {
      throw driver::Unsupported("reusing a batch");
    }
    std::vector<rocketmq::MQMessage> messages;
    for (const Json& fields : call.at("messages")) {
      messages.push_back(*new_message(fields));
    }
    if (messages.empty()) {
      return result_of(producer_.send(messages));
    }
    return result_of(with_queue(call, [&](const auto&... queue) { return producer_.send(messages, queue...); }));
  }
};

class TransactionProducer : public AnyProducer<rocketmq::TransactionMQProducer> {
 public:
  TransactionProducer(const Json& start, std::shared_ptr<driver::Callbacks> callbacks) : AnyProducer(start) {
    // The producer owns the listener.
    producer_.setTransactionListener(new Transactions(std::move(callbacks)));
  }

  Json send(const Json& call) override {
    if (call.at("mode") != "transaction" || call.at("messages").at(0).contains("queue")) {
      throw driver::Unsupported("a plain send or a chosen queue in TransactionMQProducer");
    }
    return result_of(producer_.sendMessageInTransaction(*message_for(call), nullptr));
  }
};

}  // namespace

std::shared_ptr<driver::Client> build_producer(const Json& start, std::shared_ptr<driver::Callbacks> callbacks) {
  const Json& options = start.at("options");
  if (options.value("compression", "zlib") != "zlib") {
    throw driver::Unsupported("a compression other than zlib");
  }
  if (options.value("transactions", false)) {
    accept_options(start, {"compression", "transactions"});
    return std::make_shared<TransactionProducer>(start, std::move(callbacks));
  }
  accept_options(start, {"compression", "max_attempts"});
  return std::make_shared<PlainProducer>(start);
}

}  // namespace cpp_remoting
