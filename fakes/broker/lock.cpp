// LOCK_BATCH_MQ (41) and UNLOCK_BATCH_MQ (42). No known difference.
#include "fakes/broker/handlers.hpp"
#include "fakes/wire/repeats.hpp"

namespace rmqconform::broker {
namespace {

Json read_lock_request(const Request& request) {
  Json body = request.body();
  wire::limit_repeats(text(body, "consumerGroup").size() + text(body, "clientId").size(), items(body, "mqSet").size());
  return body;
}

Answer lock_queues(Request& request) {
  const Json body = read_lock_request(request);
  JsonArray granted;
  for (const Json& item : items(body, "mqSet")) {
    const QueueName queue = QueueName::from_json(item);
    if (request.node.locks.lock(text(body, "consumerGroup"), queue, text(body, "clientId"),
                                request.broker.model.now())) {
      granted.push_back(queue.to_json());
    }
  }
  return request.success(JsonObject{{"lockOKMQSet", std::move(granted)}});
}

Answer unlock_queues(Request& request) {
  const Json body = read_lock_request(request);
  for (const Json& item : items(body, "mqSet")) {
    request.node.locks.unlock(text(body, "consumerGroup"), QueueName::from_json(item), text(body, "clientId"));
  }
  return request.success();
}

}  // namespace

Handlers lock_handlers() {
  return {
      {wire::code_of("LOCK_BATCH_MQ"), lock_queues},
      {wire::code_of("UNLOCK_BATCH_MQ"), unlock_queues},
  };
}

}  // namespace rmqconform::broker
