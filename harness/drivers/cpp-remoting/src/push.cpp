#include <DefaultMQPushConsumer.h>

#include "clients.hpp"

namespace cpp_remoting {
namespace {

// `Base` tells the client whether to keep the order.
template <typename Base>
class Listener : public Base {
 public:
  explicit Listener(std::shared_ptr<driver::Callbacks> callbacks) : callbacks_(std::move(callbacks)) {}

  rocketmq::ConsumeStatus consumeMessage(const std::vector<rocketmq::MQMessageExt>& messages) override {
    const bool succeeds = callbacks_->consume([&] {
      std::vector<driver::Received> described;
      for (const rocketmq::MQMessageExt& message : messages) {
        described.push_back(received(message));
      }
      return described;
    });
    return succeeds ? rocketmq::CONSUME_SUCCESS : rocketmq::RECONSUME_LATER;
  }

 private:
  std::shared_ptr<driver::Callbacks> callbacks_;
};

void accept_filter(const Json& subscription) {
  if (subscription.at("filter") != "tag") {
    throw driver::Unsupported("an SQL filter");
  }
}

class PushClient : public driver::Client {
 public:
  PushClient(const Json& start, std::shared_ptr<driver::Callbacks> callbacks)
      : consumer_(start.at("group").get<std::string>()) {
    using driver::if_given;
    const Json& options = start.at("options");
    configure(consumer_, start);
    if (options.value("orderly", false)) {
      listener_ = std::make_unique<Listener<rocketmq::MessageListenerOrderly>>(std::move(callbacks));
    } else {
      listener_ = std::make_unique<Listener<rocketmq::MessageListenerConcurrently>>(std::move(callbacks));
    }
    consumer_.registerMessageListener(listener_.get());
    if (options.value("broadcast", false)) {
      consumer_.setMessageModel(rocketmq::BROADCASTING);
    }
    if_given<std::string>(options, "from", [&](const auto& from) {
      consumer_.setConsumeFromWhere(from == "first" ? rocketmq::CONSUME_FROM_FIRST_OFFSET
                                                    : rocketmq::CONSUME_FROM_LAST_OFFSET);
    });
    if_given<int>(options, "batch_size", [&](auto size) { consumer_.setConsumeMessageBatchMaxSize(size); });
    if_given<int>(options, "threads", [&](auto threads) { consumer_.setConsumeThreadCount(threads); });
    if_given<int>(options, "max_retries", [&](auto retries) { consumer_.setMaxReconsumeTimes(retries); });
    for (const Json& subscription : start.at("subscriptions")) {
      PushClient::subscribe(subscription);
    }
  }

  void start() override { consumer_.start(); }
  void close() override { consumer_.shutdown(); }

  void subscribe(const Json& subscription) override {
    accept_filter(subscription);
    consumer_.subscribe(subscription.at("topic"), subscription.at("expression"));
  }

 private:
  // The listener must outlive the consumer.
  std::unique_ptr<rocketmq::MQMessageListener> listener_;
  rocketmq::DefaultMQPushConsumer consumer_;
};

}  // namespace

std::shared_ptr<driver::Client> build_push(const Json& start, std::shared_ptr<driver::Callbacks> callbacks) {
  accept_options(start, {"orderly", "broadcast", "from", "batch_size", "threads", "max_retries"});
  if (start.at("options").value("from", Json()).is_number()) {
    throw driver::Unsupported("a time to start from");
  }
  for (const Json& subscription : start.at("subscriptions")) {
    accept_filter(subscription);
  }
  return std::make_shared<PushClient>(start, std::move(callbacks));
}

}  // namespace cpp_remoting
