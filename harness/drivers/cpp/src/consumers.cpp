#include <rocketmq/PushConsumer.h>
#include <rocketmq/SimpleConsumer.h>

#include "clients.hpp"

namespace cpp {
namespace {

// `target` is a consumer or its builder.
void subscribe_to(auto& target, const Json& subscription) {
  const auto type =
      subscription.at("filter") == "sql" ? rocketmq::ExpressionType::SQL92 : rocketmq::ExpressionType::TAG;
  target.subscribe(subscription.at("topic"), rocketmq::FilterExpression(subscription.at("expression"), type));
}

void configure_consumer(auto& builder, const Json& start, const driver::Names& own_options) {
  builder.withConfiguration(configuration_of(start, own_options)).withGroup(start.at("group"));
  for (const Json& subscription : start.at("subscriptions")) {
    subscribe_to(builder, subscription);
  }
}

// The ref holds a copy. A listener's message ends with the call, and only a copy can take a new receipt handle.
driver::Received received(const rocketmq::Message& message) {
  return {describe(message), std::make_shared<rocketmq::Message>(message)};
}

rocketmq::Message& message_in(const std::any& object) {
  const auto* message = std::any_cast<rocketmq::MessageSharedPtr>(&object);
  if (message == nullptr) {
    throw driver::Fault("the ref names a message that no consumer received");
  }
  return **message;
}

template <typename Consumer>
class ConsumerClient : public ClosedByDestruction<Consumer> {
 public:
  using ClosedByDestruction<Consumer>::ClosedByDestruction;

  void close() override {
    if constexpr (requires { this->object()->shutdown(); }) {
      this->object()->shutdown();
    } else {
      ClosedByDestruction<Consumer>::close();
    }
  }

  void subscribe(const Json& subscription) override { subscribe_to(*this->object(), subscription); }
  void unsubscribe(const std::string& topic) override { this->object()->unsubscribe(topic); }
};

class SimpleClient : public ConsumerClient<rocketmq::SimpleConsumer> {
 public:
  using ConsumerClient::ConsumerClient;

  std::vector<driver::Received> receive(size_t most, driver::Milliseconds invisible) override {
    std::error_code error;
    std::vector<rocketmq::MessageConstSharedPtr> messages;
    object()->receive(most, invisible, error, messages);
    throw_if_failed(error);
    std::vector<driver::Received> described;
    for (const rocketmq::MessageConstSharedPtr& message : messages) {
      described.push_back(received(*message));
    }
    return described;
  }

  void ack(const std::any& message) override {
    std::error_code error;
    object()->ack(message_in(message), error);
    throw_if_failed(error);
  }

  // The client writes the new handle to its second argument, and leaves it to the application to keep it.
  void change_invisible(const std::any& held, driver::Milliseconds invisible) override {
    rocketmq::Message& message = message_in(held);
    std::error_code error;
    object()->changeInvisibleDuration(message, message.mutableExtension().receipt_handle, invisible, error);
    throw_if_failed(error);
  }
};

}  // namespace

std::shared_ptr<driver::Client> build_push(const Json& start, std::shared_ptr<driver::Callbacks> callbacks) {
  rocketmq::PushConsumerBuilder builder = rocketmq::PushConsumer::newBuilder();
  configure_consumer(builder, start, {"threads"});
  driver::if_given<size_t>(start.at("options"), "threads", [&](auto threads) { builder.withConsumeThreads(threads); });
  builder.withListener([callbacks = std::move(callbacks)](const rocketmq::Message& message) {
    const bool succeeds = callbacks->consume([&] { return std::vector{received(message)}; });
    return succeeds ? rocketmq::ConsumeResult::SUCCESS : rocketmq::ConsumeResult::FAILURE;
  });
  return std::make_shared<ConsumerClient<rocketmq::PushConsumer>>(builder.build());
}

std::shared_ptr<driver::Client> build_simple(const Json& start,
                                             const std::shared_ptr<driver::Callbacks>& /*callbacks*/) {
  rocketmq::SimpleConsumerBuilder builder = rocketmq::SimpleConsumer::newBuilder();
  configure_consumer(builder, start, {"await_ms"});
  builder.withAwaitDuration(driver::Milliseconds(start.at("options").at("await_ms").get<int64_t>()));
  return std::make_shared<SimpleClient>(builder.build());
}

}  // namespace cpp
