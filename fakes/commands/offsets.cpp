#include "fakes/commands/handlers.hpp"

namespace rmqconform::commands {

JsonObject listed_offset(const std::string& topic, const std::string& broker, int queue, int64_t offset, int64_t end) {
  return {{"topic", topic}, {"broker", broker}, {"queue", queue}, {"offset", offset}, {"max_offset", end}};
}

Json offsets(model::Model& model, const Json& arguments) {
  const std::string group_name = text(arguments, "group");
  JsonArray listed;
  for (const model::Broker& holder : model.brokers) {
    for (const std::string& topic_name : holder.store.topics_of(group_name)) {
      for (const auto& [queue_id, queue] : holder.store.queues(topic_name)) {
        if (const auto offset = queue.committed(group_name)) {
          listed.push_back(listed_offset(topic_name, holder.name, queue_id, *offset, queue.max_offset()));
        }
      }
    }
  }
  return listed;
}

Json set_offset(model::Model& model, const Json& arguments) {
  const std::string group_name = text(arguments, "group");
  const std::string topic_name = text(arguments, "topic");
  const int64_t offset = integer(arguments, "offset");
  const auto first = static_cast<int32_t>(integer(arguments, "queue"));
  const std::vector<model::Broker*> holders = brokers_with_topic(model, arguments, "topic");
  refusal_at("/group", [&] { model::check_group_name(group_name); });
  for (const model::Broker* holder : holders) {
    require_queue(topic_name, holder->find_topic(topic_name)->read_queues, holder->name, first);
  }
  for (model::Broker* holder : holders) {
    const int32_t end = has(arguments, "queue") ? first + 1 : holder->find_topic(topic_name)->read_queues;
    for (int32_t queue_id = first; queue_id < end; ++queue_id) {
      if (flag(arguments, "notify")) {
        holder->reset_offset(group_name, topic_name, queue_id, offset);
      } else {
        holder->store.commit(group_name, topic_name, queue_id, offset);
      }
    }
  }
  return JsonObject();
}

}  // namespace rmqconform::commands
