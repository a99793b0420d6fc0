#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "harness/checks/invariants.hpp"
#include "harness/checks/settlements.hpp"

namespace rmqconform {
namespace {

std::string delivered_difference(Json application, const Json& wire) {
  // Clients round a delivery time, and some report none; scenarios about delay judge it.
  for (const char* field : {"deliver_at_ms", "delay_level"}) {
    application.as_object().erase(field);
  }
  for (const auto& property : members(wire, "properties")) {
    // Brokers add properties of their own under this prefix, which clients may hide.
    if (!property.key().starts_with("__") &&
        member(member(application, "properties"), property.key()) != property.value()) {
      return fmt::format("property {} is missing or changed", std::string_view(property.key()));
    }
  }
  // On remoting, some clients carry a message group in a property of their own.
  if (!has(wire, "message_group")) {
    application.as_object().erase("message_group");
  }
  if (integer(application, "priority") < 0) {
    application.as_object().erase("priority");
  }
  constexpr std::array<std::string_view, 1> always = {"tag"};
  return message_difference(application, wire, always);
}

// Groups whose position someone moved on purpose, or that the server told to move.
std::set<std::string> repositioned_groups(const Evidence& evidence) {
  std::set<std::string> groups = groups_that_seek(evidence);
  for (const Json& exchange : evidence.exchanges) {
    if (moves_its_group(exchange)) {
      groups.insert(text(exchange, "group"));
    }
  }
  return groups;
}

struct WireDelivery {
  const Json* exchange;
  const Json* message;
};

// Whether `earlier` had to be done before the listener got `later`. A proxy orders its replies itself, so a gRPC client
// is responsible only for the order within one reply.
bool must_come_first(const WireDelivery& earlier, const WireDelivery& later) {
  const auto same = [&](const char* field) { return member(*earlier.message, field) == member(*later.message, field); };
  const bool is_in_one_sequence =
      is(*later.exchange, "protocol", "grpc")
          ? earlier.exchange == later.exchange && same("message_group") && same("lite_topic") && same("queue")
          : queue_key(*earlier.exchange) == queue_key(*later.exchange) && same("queue");
  return is_in_one_sequence && integer(*earlier.message, "queue_offset") < integer(*later.message, "queue_offset");
}

}  // namespace

void find_changed_deliveries(const Evidence& evidence, Findings& findings) {
  std::multimap<std::string, const Json*> on_wire;
  for (const Json& exchange : evidence.exchanges) {
    for (const Json& message : delivered_by(exchange)) {
      on_wire.emplace(text(message, "message_id"), &message);
    }
  }
  // A client that retries locally may hand over the very object that the application changed.
  std::set<std::string> edited;
  for (const EventRecord& event : evidence.events) {
    if (event.is_call(ApiCall::edit)) {
      edited.insert(event.message_id);
    }
    // A client that says a message is corrupted makes no claim about it.
    if (event.kind != EventKind::delivered || flag(event.fields, "corrupted") || edited.contains(event.shown_id())) {
      continue;
    }
    findings.judged();
    std::string difference = "the server delivered no message with the id " + event.message_id;
    auto [candidate, end] = on_wire.equal_range(event.message_id);
    for (; candidate != end && !difference.empty(); ++candidate) {
      difference = delivered_difference(event.fields, *candidate->second);
    }
    if (!difference.empty()) {
      findings.blame(event.seq, difference);
    }
  }
}

void find_lost_messages(const Evidence& evidence, Findings& findings) {
  const Settlements settlements(evidence);
  const std::set<std::string> repositioned = repositioned_groups(evidence);
  std::map<std::string, std::map<int64_t, const Json*>> pulled;
  std::map<std::string, const Json*> popped;
  std::map<std::string, int64_t> stored;  // A message below its queue's offset was passed before it was pulled.
  const auto judge = [&](const Json& message, const Json& request, std::string_view how) {
    findings.judged();
    if (!settlements.settled_before(seq_of(request), message, request)) {
      findings.blame(request,
                     fmt::format("{} {}, which was neither processed nor sent back", how, message_label(message)));
    }
  };

  for (const Json& exchange : evidence.exchanges) {
    if (has(exchange, "commit_offset") && !repositioned.contains(text(exchange, "group"))) {
      auto& waiting = pulled[queue_key(exchange)];
      const int64_t offset = stored[queue_key(exchange)] = integer(exchange, "commit_offset");
      for (; !waiting.empty() && waiting.begin()->first < offset; waiting.erase(waiting.begin())) {
        judge(*waiting.begin()->second, exchange, fmt::format("the commit of offset {} passes", offset));
      }
    }
    if (is(exchange, "op", "query_offset") && granted(exchange)) {
      // Another member has moved the group on, and a client that repeats that offset loses nothing.
      auto& waiting = pulled[queue_key(exchange)];
      waiting.erase(waiting.begin(), waiting.lower_bound(stored[queue_key(exchange)] = integer(exchange, "offset")));
    } else if (is(exchange, "op", "receive")) {
      for (const Json& message : items(exchange, "messages")) {
        if (has(message, "receipt_handle")) {
          popped[text(message, "receipt_handle")] = &message;
        } else if (integer(message, "queue_offset") >= stored[queue_key(exchange)]) {
          pulled[queue_key(exchange)][integer(message, "queue_offset")] = &message;
        }
      }
    } else if (has(exchange, "new_receipt_handle")) {
      if (const auto message = popped.find(text(exchange, "receipt_handle")); message != popped.end()) {
        popped.emplace(text(exchange, "new_receipt_handle"), message->second);
      }
    } else if (is(exchange, "op", "ack")) {
      for (const Json& entry : items(exchange, "entries")) {
        if (const auto message = popped.find(text(entry, "receipt_handle")); message != popped.end()) {
          judge(*message->second, exchange, "the client acked");
        }
      }
    }
  }
}

void find_disorder(const Evidence& evidence, Findings& findings) {
  for (const ProgressMeasure& measure : evidence.measures.progress) {
    findings.judged(measure.is_ordered ? measure.due : 0);
    if (!measure.disorder.empty()) {
      findings.blame(measure.seq, measure.disorder);
    }
  }
  if (std::ranges::none_of(evidence.clients, &StartedClient::is_ordered)) {
    return;
  }
  const Settlements settlements(evidence);
  const std::set<std::string> repositioned = repositioned_groups(evidence);
  // A message that the listener never gets is filtered out or lost, and other checks judge that.
  std::map<std::pair<std::string, std::string>, int64_t> first_delivery;
  for (const EventRecord& event : evidence.events) {
    if (event.kind == EventKind::delivered) {
      first_delivery.emplace(std::pair(event.group, event.message_id), event.seq);
    }
  }
  std::vector<WireDelivery> deliveries;
  for (const Json& exchange : evidence.exchanges) {
    for (const Json& message : items(exchange, granted(exchange) && is(exchange, "op", "receive") ? "messages" : "")) {
      deliveries.push_back({&exchange, &message});
    }
  }
  for (const EventRecord& event : evidence.events) {
    const StartedClient* client = event.kind == EventKind::delivered ? evidence.client_of(event) : nullptr;
    if (client == nullptr || !client->is_ordered || repositioned.contains(event.group)) {
      continue;
    }
    const auto has_come = [&](const WireDelivery& one) {
      return integer(*one.exchange, "reply_seq") < event.seq &&
             same_resource(event.group, text(*one.exchange, "group"));
    };
    const auto own = std::find_if(deliveries.rbegin(), deliveries.rend(), [&](const WireDelivery& one) {
      return is(*one.message, "message_id", event.message_id) && has_come(one);
    });
    if (own == deliveries.rend() || text(*own->exchange, "topic").starts_with('%')) {
      continue;
    }
    // With a copy later in the queue, the listener may have got either.
    const auto is_copy = [&](const WireDelivery& one) { return is(*one.message, "message_id", event.message_id); };
    if (std::ranges::any_of(deliveries, [&](const WireDelivery& one) {
          return is_copy(one) && integer(*one.message, "queue_offset") != integer(*own->message, "queue_offset");
        })) {
      continue;
    }
    findings.judged();
    const auto overtaken = std::ranges::find_if(deliveries, [&](const WireDelivery& other) {
      const auto first = first_delivery.find({event.group, text(*other.message, "message_id")});
      if (first == first_delivery.end() || !must_come_first(other, *own) || !has_come(other)) {
        return false;
      }
      const bool may_share_its_batch = integer(event.fields, "batch_size") > 1 && first->second < event.seq;
      return !may_share_its_batch && !settlements.settled_before(event.seq, *other.message, *other.exchange);
    });
    if (overtaken != deliveries.end()) {
      findings.blame(event.seq, fmt::format("the listener got {} before {} was done", message_label(event.fields),
                                            message_label(*overtaken->message)));
    }
  }
}

}  // namespace rmqconform
