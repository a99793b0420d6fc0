#include "harness/control/message_pages.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace rmqconform::control {
namespace {

// The first copy in the topic that it was sent to. A delayed or half message waits in a system topic before that.
StoredMessage as_sent(const std::vector<StoredMessage>& copies) {
  const Message& first = *copies.front().message;
  const std::string_view topic = first.properties.find("REAL_TOPIC").value_or(first.topic);
  const auto found =
      std::ranges::find_if(copies, [&](const StoredMessage& copy) { return copy.message->topic == topic; });
  if (found != copies.end()) {
    return *found;
  }
  auto waiting = std::make_shared<Message>(first);
  waiting->topic = topic;
  return {copies.front().broker, std::move(waiting)};
}

}  // namespace

Response message_page(Cluster& cluster, const Json& arguments) {
  constexpr int64_t usual_limit = 1000;
  constexpr int64_t largest_limit = 10'000;
  check_command("messages", arguments);
  const int64_t limit = integer(arguments, "limit", usual_limit);
  if (limit > largest_limit) {
    throw ValueError("/limit", fmt::format(R"("limit" can be at most {}; read on with "after")", largest_limit));
  }
  MessageQuery query = MessageQuery::from(arguments);
  query.limit = static_cast<size_t>(limit) + 1;
  std::vector<StoredMessage> found = cluster.find_messages(query);
  std::string next_page;
  if (std::ssize(found) > limit) {
    found.pop_back();
    next_page = found.back().position();
  }
  Response response =
      array_response([found = std::move(found), whole = flag(arguments, "whole_body"), next = size_t{0}]() mutable {
        return next < found.size() ? std::optional<Json>(found[next++].describe(whole)) : std::nullopt;
      });
  if (!next_page.empty()) {
    response.headers.emplace_back("X-Next-After", printable(next_page));
  }
  return response;
}

Response messages_with_history(Cluster& cluster, LiveAccount& account, const Json& arguments) {
  constexpr size_t most_copies = 10'000;
  check_command("messages", arguments);
  MessageQuery query = MessageQuery::from(arguments);
  if (query.id.empty() == query.key.empty()) {
    throw UserError(R"(give one of "id" and "key", as in /messages?key=order-7)");
  }
  const size_t limit = std::min(std::exchange(query.limit, most_copies), account::MessageHistory::most_messages);
  struct Followed {
    std::vector<StoredMessage> copies;
    Json history = JsonObject{{"steps", JsonArray()}, {"fates", JsonArray()}};
  };
  std::map<std::string, Followed> by_id;
  std::vector<std::string> ids;
  const auto entry_for = [&](const std::string& id) -> Followed& {
    ids.insert(ids.end(), by_id.contains(id) ? 0 : 1, id);
    return by_id[id];
  };
  if (!query.topic.empty() || !cluster.is_in_front_of_real_cluster()) {
    for (StoredMessage& copy : cluster.find_messages(query)) {
      entry_for(id_of(*copy.message)).copies.push_back(std::move(copy));
    }
  }
  for (const account::History& history : account.histories(query.id + query.key)) {
    if (query.topic.empty() || by_id.contains(history.message_id)) {
      entry_for(history.message_id).history = account::to_json(history);
    }
  }
  ids.resize(std::min(ids.size(), limit));
  return array_response(
      [by_id = std::move(by_id), ids = std::move(ids), next = size_t{0}]() mutable -> std::optional<Json> {
        if (next == ids.size()) {
          return std::nullopt;
        }
        const Followed& followed = by_id.at(ids[next]);
        JsonObject fields = followed.copies.empty() ? JsonObject() : as_sent(followed.copies).describe(true);
        fields["message_id"] = ids[next++];
        JsonArray copies;
        for (const auto& [broker, message] : followed.copies) {
          copies.push_back(JsonObject{{"topic", message->topic},
                                      {"broker", broker},
                                      {"queue", message->queue_id},
                                      {"queue_offset", message->queue_offset}});
        }
        fields["copies"] = std::move(copies);
        fields["history"] = member(followed.history, "steps");
        fields["fates"] = member(followed.history, "fates");
        return fields;
      });
}

}  // namespace rmqconform::control
