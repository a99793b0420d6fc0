#include "harness/checks/evidence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace rmqconform {
namespace {

bool is_bulk_routine(const Json& exchange) {
  const auto numerous = {"send", "receive", "ack", "commit"};
  // A client looks up a topic that has no route again for each send.
  const bool finds_no_route = is(exchange, "op", "route") && is(exchange, "status", "TOPIC_NOT_FOUND");
  return finds_no_route ||
         (!is(exchange, "outcome", "open") && std::ranges::find(numerous, text(exchange, "op")) != numerous.end());
}

std::string batch_member_key(const Json& message, std::string_view batch_id) {
  return fmt::format("{} {} {}", batch_id, integer(message, "queue_offset"), text(message, "body_hash"));
}

}  // namespace

void Evidence::note_batch_members(const Json& exchange) {
  for (const Json& message : items(exchange, has_application() && !is_bulk ? "messages" : "")) {
    if (has(message, "batch_id")) {
      own_ids_[batch_member_key(message, text(message, "batch_id"))] = text(message, "message_id");
    }
  }
}

// The checks tell messages apart by id, but a client may show one id for all the messages of a batch.
void Evidence::restore_own_id(Json& event) const {
  if (own_ids_.empty()) {
    return;
  }
  const std::string shown = text(event, "message_id");
  if (const auto own = own_ids_.find(batch_member_key(event, shown)); own != own_ids_.end()) {
    event.get_object()["batch_id"] = shown;
    event.get_object()["message_id"] = own->second;
  }
}

bool Evidence::take_in(const Json& exchange, const std::function<void(const Json&)>& on_finished) {
  if (account) {
    account->add(exchange);
  }
  if (on_finished) {
    on_finished(exchange);
  }
  return traffic.add(exchange);
}

void Evidence::catch_up(const Journal& journal, Detail detail, const std::function<void(const Json&)>& on_finished) {
  constexpr size_t most_kept = 200'000;
  Journal::Changes changes = journal.since(last_seq);
  std::ranges::stable_sort(changes.exchanges, {}, &Exchange::reply_seq);
  for (const Exchange& exchange : changes.exchanges) {
    Json fields = describe(exchange, detail);
    note_batch_members(fields);
    const bool is_blamed = exchange.reply_seq > last_seq && take_in(fields, on_finished);
    const auto place = std::ranges::lower_bound(exchanges, static_cast<int64_t>(exchange.seq), {}, seq_of);
    const bool is_known = place != exchanges.end() && seq_of(*place) == seq_of(fields);
    if (is_bulk && !is_blamed && is_bulk_routine(fields)) {
      exchanges.erase(place, place + (is_known ? 1 : 0));
    } else if (is_known) {
      *place = std::move(fields);
    } else if (exchanges.size() >= most_kept && exchange.reply_seq != 0) {
      ++not_kept;
    } else {
      exchanges.insert(place, std::move(fields));
    }
  }
  for (Event& event : changes.events) {
    event.fields["seq"] = static_cast<int64_t>(event.seq);
    event.fields["time_ms"] = static_cast<double>(event.time_us) / 1000;
    Json fields(std::move(event.fields));
    restore_own_id(fields);
    events.emplace_back(std::move(fields));
  }
  last_seq = changes.last_seq;
  // A reset clears the journal's own count.
  lost = std::max(lost, changes.missed_some ? changes.lost : 0);
}

void Evidence::finish(const std::function<void(const Json&)>& on_finished) {
  for (const Json& exchange : exchanges) {
    if (is(exchange, "outcome", "open")) {
      take_in(exchange, on_finished);
    }
  }
  if (account && lost > 0) {
    account->note_gaps();
  }
  account_report = account ? account->report() : account_report;
}

void Evidence::add_finished(const Json& exchange) {
  constexpr size_t most_kept = 1000;
  if (take_in(exchange, {}) && exchanges.size() < most_kept) {
    exchanges.insert(std::ranges::upper_bound(exchanges, seq_of(exchange), {}, seq_of), exchange);
  }
}

const StartedClient* Evidence::client_of(const EventRecord& event) const {
  for (const StartedClient& client : std::views::reverse(clients)) {
    if (client.name == event.client && client.start_seq <= event.seq) {
      return &client;
    }
  }
  return nullptr;
}

double Evidence::stalled_ms(double from_ms, double to_ms) const {
  double stalled = 0;
  for (const Stall& stall : stalls) {
    stalled += std::max(0.0, std::min(stall.to_ms, to_ms) - std::max(stall.from_ms, from_ms));
  }
  return stalled;
}

double Evidence::running_ms(const EventRecord& from, int64_t to_seq, double to_ms) const {
  double running = to_ms - from.time_ms - stalled_ms(from.time_ms, to_ms);
  for (const auto& [seq, jump_ms] : clock_jumps) {
    running -= seq >= from.seq && seq < to_seq ? static_cast<double>(jump_ms) : 0;
  }
  return running;
}

}  // namespace rmqconform
