#include "harness/import/replayed_exchanges.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/text.hpp"

namespace rmqconform::import {
namespace {

bool is_among(std::string_view word, std::string_view words) {
  const auto all = split(words, ' ');
  return std::ranges::find(all, word) != all.end();
}

bool is_dead_letter_topic(std::string_view topic) {
  return topic.starts_with("%DLQ%");
}

// Gives every message an id, and remembers the other names by which a client may speak of it.
class Deliveries {
 public:
  void name_messages(JsonObject& exchange) {
    const Json* broker = exchange.if_contains("broker");
    size_t index = 0;
    for (Json& message : exchange.at("messages").as_array()) {
      JsonObject& fields = message.as_object();
      fields.emplace("message_id", fmt::format("{}.{}", as_integer(exchange.at("seq")), ++index));
      // A dead letter is a message of its own for whoever reads that topic.
      const std::string sent_id = text(message, "message_id");
      if (is_dead_letter_topic(text(message, "topic"))) {
        fields["message_id"] = sent_id + " dead";
      } else {
        fields["topic"] = text(message, "original_topic", text(message, "topic"));
      }
      const std::string id = text(message, "message_id");
      ids_[text(message, "receipt_handle", id)] = ids_[id] = id;
      if (has(message, "log_offset") && broker != nullptr) {
        ids_[fmt::format("{} {}", as_text(*broker), integer(message, "log_offset"))] = id;
      }
    }
    const Json first = exchange.at("messages").at(0);
    exchange["topic"] = member(first, "topic");
    exchange["message_id"] = member(first, "message_id");
  }

  // Empty if the capture lacks the delivery.
  std::string id_in(const Json& request) {
    for (const std::string& name :
         {text(request, "receipt_handle"), text(request, "message_id"),
          fmt::format("{} {}", text(request, "broker"), integer(request, "log_offset", -1))}) {
      if (const auto found = ids_.find(name); found != ids_.end()) {
        const std::string id = found->second;
        return ids_[text(request, "new_receipt_handle", id)] = id;
      }
    }
    return {};
  }

 private:
  std::unordered_map<std::string, std::string> ids_;
};

std::vector<Json> one_for_each_entry(const Json& exchange) {
  std::vector<Json> parts;
  for (const Json& entry : items(exchange, "entries")) {
    JsonObject part = exchange.get_object();
    part.erase("entries");
    for (const auto& [key, value] : entry.as_object()) {
      part[key] = value;
    }
    parts.emplace_back(std::move(part));
  }
  return parts.empty() ? std::vector<Json>(1, exchange) : parts;
}

// Keeps the first few of the messages that had the same outcome.
std::unordered_set<std::string> sample_of_messages(const std::vector<Json>& exchanges, size_t most_alike,
                                                   std::map<std::string, size_t>& left_out) {
  std::vector<std::string> ids;
  std::unordered_map<std::string, std::set<std::string>> outcomes;
  for (const Json& exchange : exchanges) {
    const std::string event =
        fmt::format("{} {} {} {} {}", is(exchange, "op", "send") && real(exchange, "latency_ms") >= notable_delay_ms,
                    text(exchange, "op"), text(exchange, "group"), text(exchange, "status"),
                    text(exchange, "resolution", text(exchange, "outcome")));
    for (const Json& message : items(exchange, "messages")) {
      const auto [outcome, is_new] = outcomes.try_emplace(text(message, "message_id"));
      outcome->second.insert({event, text(message, "topic")});
      if (is_new) {
        ids.push_back(outcome->first);
      }
    }
    if (const auto outcome = outcomes.find(text(exchange, "message_id")); outcome != outcomes.end()) {
      outcome->second.insert(event);
    }
  }
  std::unordered_set<std::string> kept;
  std::map<std::set<std::string>, size_t> counts;
  for (const std::string& id : ids) {
    if (++counts[outcomes[id]] <= most_alike) {
      kept.insert(id);
    }
  }
  // A batch stays whole.
  for (const Json& exchange : exchanges) {
    if (is(exchange, "op", "send") && kept.contains(text(exchange, "message_id"))) {
      for (const Json& message : items(exchange, "messages")) {
        kept.insert(text(message, "message_id"));
      }
    }
  }
  if (ids.size() > kept.size()) {
    left_out["messages with the same outcome as those kept"] = ids.size() - kept.size();
  }
  return kept;
}

void keep_only(std::vector<Json>& exchanges, const std::unordered_set<std::string>& kept) {
  const auto is_dropped = [&](const Json& record) { return !kept.contains(text(record, "message_id")); };
  std::map<std::string, int64_t> dropped_sends;
  for (Json& exchange : exchanges) {
    if (is(exchange, "op", "send")) {
      int64_t& dropped = dropped_sends[text(exchange, "topic")];
      exchange.as_object()["left_out_before"] = is_dropped(exchange) ? ++dropped : std::exchange(dropped, 0);
    }
  }
  std::erase_if(exchanges, [&](const Json& exchange) {
    return !is(exchange, "op", "receive") && has(exchange, "message_id") && is_dropped(exchange);
  });
  for (Json& exchange : exchanges) {
    if (is(exchange, "op", "receive") && has(exchange, "messages")) {
      JsonArray& messages = exchange.at("messages").as_array();
      messages.erase(std::remove_if(messages.begin(), messages.end(), is_dropped), messages.end());
    }
  }
}

}  // namespace

bool is_about_a_delivery(const Json& exchange) {
  return is_among(text(exchange, "op"), "ack change_invisible send_back dead_letter");
}

bool went_wrong(const Json& exchange) {
  if (has(exchange, "status") && is(exchange, "outcome", "answered")) {
    return !wholly_granted(exchange) && !found_nothing(exchange) &&
           !is_among(text(exchange, "status"),
                     "QUERY_NOT_FOUND OFFSET_NOT_FOUND POLLING_TIMEOUT "
                     "SUBSCRIPTION_NOT_EXIST SUBSCRIPTION_NOT_LATEST");
  }
  if (has(exchange, "ended_by_server") || is(exchange, "outcome", "reset")) {
    return !is(exchange, "op", "settings");
  }
  // Any client that stops leaves polls and background calls unanswered.
  return has(exchange, "grpc_status") ? !is(exchange, "grpc_status", "CANCELLED") && !is(exchange, "op", "settings")
                                      : is(exchange, "op", "send") && !has(exchange, "incomplete") &&
                                            is_among(text(exchange, "outcome"), "closed reset cancelled");
}

bool is_wanted_group(const std::string& group, const ImportOptions& options) {
  return options.group.empty() || group == options.group;
}

bool is_wanted_topic(const std::string& topic, const ImportOptions& options) {
  const auto names_it = [&](const std::string& glob) { return glob_matches(glob, topic); };
  return !topic.empty() && (!captures::is_system_topic(topic) || is_dead_letter_topic(topic)) &&
         (options.topics.empty() || std::ranges::any_of(options.topics, names_it));
}

std::vector<Json> replayed_exchanges(const std::vector<Json>& captured, const ImportOptions& options,
                                     std::map<std::string, size_t>& left_out) {
  std::vector<const Json*> in_order;
  std::ranges::transform(captured, std::back_inserter(in_order), [](const Json& each) { return &each; });
  std::ranges::stable_sort(in_order, {}, [](const Json* exchange) {
    return integer(*exchange, is(*exchange, "op", "receive") && has(*exchange, "messages") ? "reply_seq" : "seq");
  });

  std::vector<Json> exchanges;
  Deliveries deliveries;
  for (const Json* exchange : in_order) {
    const std::string op = text(*exchange, "op");
    const bool is_other_group = op != "send" && op != "end_transaction" && has(*exchange, "group") &&
                                !is_wanted_group(text(*exchange, "group"), options);
    if (!is(*exchange, "from", "client") || is_other_group || flag(*exchange, "met_outage")) {
      continue;
    }
    if (is_among(op, "members unlock max_offset min_offset search_offset")) {
      if (has(*exchange, "ended_by_server")) {
        ++left_out["connections that a server closed on a " + op + " request"];
      }
      continue;
    }
    if (lacks_request(*exchange) || (op == "send" && !has(*exchange, "messages"))) {
      ++left_out["requests that cannot be read"];
    } else if (is_about_a_delivery(*exchange)) {
      for (Json& part : one_for_each_entry(*exchange)) {
        if (const std::string id = deliveries.id_in(part); id.empty()) {
          ++left_out["requests about messages whose delivery was not captured"];
        } else {
          part.as_object()["message_id"] = id;
          exchanges.push_back(std::move(part));
        }
      }
    } else if (is_among(op,
                        "route send receive heartbeat settings unregister assignment lock sync_lite commit "
                        "query_offset end_transaction")) {
      Json kept = *exchange;
      if (has(kept, "messages")) {
        deliveries.name_messages(kept.as_object());
      }
      const std::string topic = text(kept, "topic");
      if (topic.empty() || op == "end_transaction" ||
          (is_wanted_topic(topic, options) && !(op == "send" && is_dead_letter_topic(topic)))) {
        exchanges.push_back(std::move(kept));
      } else if (op == "send") {
        ++left_out["sends to other topics"];
      } else if (has(kept, "ended_by_server")) {
        ++left_out["connections that a server closed on a request about another topic"];
      }
    } else {
      ++left_out[op + " requests"];
    }
  }
  keep_only(exchanges, sample_of_messages(exchanges, options.messages, left_out));
  return exchanges;
}

}  // namespace rmqconform::import
