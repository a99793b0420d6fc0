#include "fakes/account/catalog.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rmqconform::account {
namespace {

constexpr size_t most_names = 60'000;

std::string kept_name(std::string_view name) {
  return std::string(name.substr(0, longest_name));
}

}  // namespace

void Queue::note_end(int64_t offset) {
  end = std::max(end, offset);
  end_is_known = end_is_known || offset >= 0;
}

Selector selector_of(std::string_view name) {
  return name.empty() ? 0 : static_cast<Selector>(key_of(name));
}

void Subscription::set_filter(const Json& fields) {
  if (!has(fields, "expression")) {
    return;
  }
  const std::string_view given = text_in(fields, "expression");
  // Go's pulls call an SQL filter a tag filter, so its heartbeat's word stands.
  is_sql = text_in(fields, "filter") == "sql" || (is_sql && given == expression);
  if (given == expression) {
    return;
  }
  expression = given;
  tags.clear();
  for (std::string_view tag : split(given, '|')) {
    tag.remove_prefix(std::min(tag.find_first_not_of(' '), tag.size()));
    tag = tag.substr(0, tag.find_last_not_of(' ') + 1);
    if (!tag.empty() && tag != "*") {
      tags.insert(selector_of(tag));
    }
  }
  may_hide_messages = may_hide_messages || !tags.empty();
}

bool Subscription::wants(Selector tag, Selector lite_topic) const {
  return is_lite ? lite_topics.contains(lite_topic) : !is_sql && (tags.empty() || tags.contains(tag));
}

bool Catalog::make_room() {
  overflowed_ = size_ == most_names;
  size_ += overflowed_ ? 0 : 1;
  return !overflowed_;
}

Topic* Catalog::topic(std::string_view name) {
  const Key key = key_of(name);
  Topic* known = topics_.find(key);
  return known != nullptr || !make_room() ? known : &topics_.add(key, {kept_name(name), key});
}

Queue* Catalog::queue(const Topic& topic, std::string_view broker, int64_t id) {
  const Key key = key_of(topic.key, broker, id);
  Queue* known = queues_.find(key);
  return known != nullptr || !make_room() ? known : &queues_.add(key, {&topic, kept_name(broker), id, key});
}

Group* Catalog::group(std::string_view name) {
  const Key key = key_of(name);
  Group* known = groups_.find(key);
  return known != nullptr || !make_room() ? known : &groups_.add(key, {kept_name(name), key});
}

Subscription* Catalog::subscription(std::string_view group_name, std::string_view topic_name) {
  const Key key = key_of(group_name, topic_name);
  if (Subscription* known = subscriptions_.find(key)) {
    return known;
  }
  Group* reader = group(group_name);
  Topic* source = topic(topic_name);
  if (reader == nullptr || source == nullptr || !make_room()) {
    return nullptr;
  }
  const size_t rank = source->subscriptions.size();
  const uint64_t bit = rank < 64 ? uint64_t{1} << rank : 0;
  return source->subscriptions.emplace_back(&subscriptions_.add(key, {reader, source, key, bit}));
}

}  // namespace rmqconform::account
