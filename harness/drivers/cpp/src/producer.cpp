#include <rocketmq/Producer.h>

#include "clients.hpp"

namespace cpp {
namespace {

Json result_of(const std::error_code& error, const rocketmq::SendReceipt& receipt) {
  throw_if_failed(error);
  Json fields = {{"status", "SEND_OK"}};
  driver::add_text(fields, "message_id", receipt.message_id);
  driver::add_text(fields, "transaction_id", receipt.transaction_id);
  driver::add_text(fields, "recall_handle", receipt.recall_handle);
  return {{"receipts", Json::array({fields})}};
}

rocketmq::TransactionState check_transaction(driver::Callbacks& callbacks, const rocketmq::Message& message) {
  const std::string outcome = callbacks.check([&] { return std::vector<driver::Received>{{describe(message), {}}}; });
  // TransactionState has no such value, so an application that does not know can only throw.
  if (outcome == "unknown") {
    throw std::runtime_error("the state of the transaction is unknown");
  }
  return outcome == "commit" ? rocketmq::TransactionState::COMMIT : rocketmq::TransactionState::ROLLBACK;
}

class ProducerClient : public ClosedByDestruction<rocketmq::Producer> {
 public:
  ProducerClient(rocketmq::Producer producer, std::shared_ptr<driver::Callbacks> callbacks)
      : ClosedByDestruction(std::move(producer)), callbacks_(std::move(callbacks)) {}

  Json send(const Json& call) override {
    const std::string mode = call.at("mode");
    if (mode == "transaction") {
      return send_in_transaction(message_for(call));
    }
    if (mode != "sync") {
      throw driver::Unsupported("the mode " + mode);
    }
    std::error_code error;
    rocketmq::SendReceipt receipt = object()->send(message_for(call), error);
    const std::scoped_lock lock(previous_mutex_);
    returned_ = std::move(receipt.message);
    return result_of(error, receipt);
  }

  void send_async(const Json& call, const driver::Completion& complete) override {
    if (call.at("messages").at(0).contains("message_group")) {
      throw driver::Unsupported("an async send with a message_group in Producer; FifoProducer is another class");
    }
    object()->send(message_for(call), [complete](const std::error_code& error, const rocketmq::SendReceipt& receipt) {
      complete([&] { return result_of(error, receipt); });
    });
  }

  Json recall(const Json& call) override {
    std::string topic = call.at("topic");
    std::string handle = call.at("recall_handle");
    std::error_code error;
    const rocketmq::RecallReceipt receipt = object()->recall(topic, handle, error);
    throw_if_failed(error);
    return {{"message_id", receipt.message_id}};
  }

 private:
  // A message is immutable. A send takes it over, and the receipt of a sync send gives it back.
  rocketmq::MessageConstPtr message_for(const Json& call) {
    const Json& fields = call.at("messages").at(0);
    const std::scoped_lock lock(previous_mutex_);
    const Json previous = std::exchange(previous_fields_, fields);
    rocketmq::MessageConstPtr returned = std::move(returned_);
    if (!call.value("reuse", false) || previous.is_null()) {
      return build_message(fields);
    }
    if (!returned || previous != fields) {
      throw driver::Unsupported("reusing a message that is changed, or that the client did not give back");
    }
    return returned;
  }

  Json send_in_transaction(rocketmq::MessageConstPtr message) {
    const auto producer = object();
    const std::unique_ptr<rocketmq::Transaction> transaction = producer->beginTransaction();
    std::error_code error;
    const rocketmq::SendReceipt receipt = producer->send(std::move(message), error, *transaction);
    Json result = result_of(error, receipt);
    const std::string outcome = callbacks_->execute();
    if (outcome != "unknown" && !(outcome == "commit" ? transaction->commit() : transaction->rollback())) {
      throw std::runtime_error("Transaction::" + outcome + " returned false");
    }
    return result;
  }

  std::shared_ptr<driver::Callbacks> callbacks_;
  std::mutex previous_mutex_;
  Json previous_fields_;
  rocketmq::MessageConstPtr returned_;
};

}  // namespace

std::shared_ptr<driver::Client> build_producer(const Json& start, std::shared_ptr<driver::Callbacks> callbacks) {
  rocketmq::ProducerBuilder builder = rocketmq::Producer::newBuilder();
  builder.withConfiguration(configuration_of(start, {"transactions"}))
      .withTopics(start.value("topics", driver::Names()));
  if (start.at("options").value("transactions", false)) {
    builder.withTransactionChecker(
        [callbacks](const rocketmq::Message& message) { return check_transaction(*callbacks, message); });
  }
  return std::make_shared<ProducerClient>(builder.build(), std::move(callbacks));
}

}  // namespace cpp
