#include "fakes/commands/message_scan.hpp"

#include "fakes/commands/handlers.hpp"

namespace rmqconform::commands {

MessageScan::MessageScan(model::Model& model, MessageQuery query)
    : model_(model), query_(std::move(query)), last_read_(query_.after_log_offset) {
  if (!query_.topic.empty()) {
    brokers_with_topic(model, JsonObject{{"topic", query_.topic}}, "topic");
  }
  const model::Broker* first =
      query_.after_broker.empty() ? &model.brokers.front() : &broker_named(model, query_.after_broker, "/after");
  for (const model::Broker& broker : model.brokers) {
    broker_ = &broker == first ? log_ends_.size() : broker_;
    log_ends_.push_back(broker.store.log_end());
  }
}

bool MessageScan::step() {
  constexpr int messages_per_step = 2000;
  const model::Broker& broker = model_.brokers[broker_];
  const auto& log = broker.store.log();
  auto next = log.upper_bound(last_read_);
  for (int read = 0; next != log.end() && next->first < log_ends_[broker_]; ++next, ++read) {
    if (found.size() == query_.limit || read == messages_per_step) {
      return found.size() < query_.limit;
    }
    last_read_ = next->first;
    if (query_.matches(*next->second) && !broker.store.is_redelivery(*next->second)) {
      found.push_back({broker.name, next->second});
    }
  }
  last_read_ = -1;
  return ++broker_ < log_ends_.size();
}

}  // namespace rmqconform::commands
