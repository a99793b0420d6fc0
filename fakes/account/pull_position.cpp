#include "fakes/account/pull_position.hpp"

#include <algorithm>

namespace rmqconform::account {
namespace {

constexpr size_t most_moves = 64;
constexpr size_t most_read_pieces = 256;
constexpr size_t most_connections = 16;
constexpr double seek_ms = 1000;

int64_t connection_of(const ExchangeView& exchange) {
  return integer(exchange.fields, "connection");
}

bool was_unreadable(const ExchangeView& exchange) {
  return text_in(exchange.fields, "malformed").starts_with("reply") && !has(exchange.fields, "incomplete");
}

}  // namespace

bool PullPosition::knows(int64_t connection) const {
  return std::ranges::find(connections_, connection) != connections_.end();
}

void PullPosition::introduce(const ExchangeView& exchange) {
  if (const int64_t connection = connection_of(exchange); !knows(connection)) {
    if (connections_.size() == most_connections) {
      connections_.erase(connections_.begin());
    }
    connections_.push_back(connection);
  }
}

Cause PullPosition::explain_pull(int64_t offset, const ExchangeView& exchange) const {
  if (was_reset_) {
    return Cause::offset_reset;
  }
  if (checked_bounds_) {
    return Cause::seek;
  }
  if (has_no_offset_ || (!has_position_ && past_ != Past::unknown)) {
    return Cause::new_group;
  }
  if (lookup_failed_) {
    return Cause::lookup_failed;
  }
  if (offset == unread_to_) {
    return Cause::unread_reply;
  }
  // A consumer that prefetches may make more pulls between the look-ups of a seek and the seek itself.
  const bool is_seeking = bounds_ms_ && real(exchange.fields, "time_ms") - *bounds_ms_ < seek_ms;
  return offset == looked_up_ || is_seeking ? Cause::seek : Cause::pulls_jumped;
}

void PullPosition::move_to(int64_t offset, const ExchangeView& exchange, Cause cause, bool by_commit) {
  if (offset <= reach_) {
    return;
  }
  const int64_t connection = connection_of(exchange);
  // A consumer that was running before the traffic began may be anywhere past the stored offset.
  const bool was_followed = has_position_ && (pull_seq_ > 0 || knows(connection));
  if ((was_followed || has_no_offset_ || lookup_failed_ || past_ == Past::all) && !sent_to_slave_) {
    moves_.push_back({.from = reach_,
                      .to = offset,
                      .cause = cause,
                      .by_commit = by_commit,
                      .from_start = !has_position_,
                      .cause_if_pulled = explain_pull(offset, exchange),
                      .since_seq = lookup_seq_,
                      .earlier_seq = std::max(pull_seq_, lookup_seq_),
                      .connection = connection,
                      .from_stranger = !knows(connection),
                      .fits_gaps = cause != Cause::commit_beyond_pulls && cause != Cause::offset_moved &&
                                   offset != looked_up_ && !checked_bounds_,
                      .sighting = cause == Cause::offset_moved ? exchange.reply_sighting() : exchange.sighting()});
  }
  reach_ = offset;
}

// A long poll may end, and so be added, after a commit that came later than its request.
void PullPosition::revise_commits(const ExchangeView& pull, int64_t offset) {
  for (size_t index = moves_.size(); index-- > 0;) {
    Move& move = moves_[index];
    // The client pulls on from there without asking the broker, so it may have read that far unseen.
    if (move.cause == Cause::commit_beyond_pulls && offset >= move.to && move.connection == connection_of(pull) &&
        told_ < move.to) {
      move.fits_gaps = true;
      if (move.cause_if_pulled == Cause::seek) {
        move.cause = Cause::seek;  // The commit overtook the seek's first pull.
      } else if (past_ == Past::unknown && !knows(move.connection)) {
        move.cause = Cause::pulls_jumped;  // It has come back from a slave, perhaps.
      }
    }
    if (!move.by_commit || pull.seq > move.sighting.seq || pull.seq < move.since_seq) {
      continue;
    }
    Move pulled = move;
    pulled.to = std::min(offset, move.to);
    pulled.cause = move.cause_if_pulled;
    pulled.by_commit = false;
    pulled.sighting = pull.sighting();
    if (move.connection == connection_of(pull) && move.cause != Cause::offset_reset &&
        move.cause != Cause::unread_reply) {
      move.cause = Cause::commit_beyond_pulls;
      move.fits_gaps = false;
    }
    if (pulled.to == move.to) {
      move = std::move(pulled);
    } else if (pulled.to > move.from) {
      move.from = pulled.to;
      move.from_start = false;
      moves_.push_back(std::move(pulled));
    }
  }
}

void PullPosition::add_request(const ExchangeView& pull) {
  const int64_t offset = offset_in(pull.fields, "offset");
  if (offset < 0) {
    return;
  }
  revise_commits(pull, offset);
  move_to(offset, pull, explain_pull(offset, pull), false);
  introduce(pull);
  if (pull.seq > lookup_seq_) {
    has_no_offset_ = lookup_failed_ = checked_bounds_ = false;
    looked_up_ = no_offset;
  }
  if (pull.seq > pull_seq_) {
    pull_seq_ = pull.seq;
    unread_to_ = no_offset;
  }
  pulled_to_ = std::max(pulled_to_, offset);
  has_position_ = true;
}

void PullPosition::add_reply(const ExchangeView& pull) {
  const int64_t offset = offset_in(pull.fields, "offset");
  const int64_t next = offset_in(pull.fields, "next_offset");
  const bool moved = pull.status == "PULL_OFFSET_MOVED";
  if (offset < 0 || next < 0 || !(moved || means_polled(pull.status))) {
    return;
  }
  // A fault may make up the fields of its reply.
  if (!pull.faulted()) {
    queue_->note_end(pull.status == "MESSAGE_NOT_FOUND" ? next : offset_in(pull.fields, "max_offset"));
    queue_->min_offset = queue_->min_offset < 0 ? offset_in(pull.fields, "min_offset") : queue_->min_offset;
  }
  sent_to_slave_ = past_ == Past::unknown && integer(pull.fields, "suggested_broker_id") > 0;
  if (moved) {
    return follow_broker(pull, offset, next);
  }
  queue_->end = std::max(queue_->end, next);
  if (!pull.answered() || was_unreadable(pull)) {
    unread_to_ = next;
  } else {
    if (std::ssize(items(pull.fields, "messages")) < next - offset) {
      last_short_reply_ = pull.reply_sighting();
    }
    read_.add(offset, next);
    reach_ = std::max(reach_, next);
    pulled_to_ = std::max(pulled_to_, next);
  }
}

void PullPosition::follow_broker(const ExchangeView& pull, int64_t offset, int64_t next) {
  if (next < offset) {
    // The offset was reset to an earlier one, or it lay past the end of the queue, where there is nothing to skip.
    if (const int64_t end = std::max(queue_->end, next); offset > end) {
      for (Move& move : moves_) {
        move.to = std::clamp(end, move.from, move.to);
      }
      reach_ = end;
    }
    pulled_to_ = next;
  } else if (offset == 0 && told_ < 0 && committed_ < 0 && !was_reset_) {
    // A new group asks for offset 0, and learns where the queue starts.
    reach_ = std::max(reach_, next);
  } else {
    move_to(next, pull, was_reset_ ? Cause::offset_reset : Cause::offset_moved, false);
  }
  pulled_to_ = std::max(pulled_to_, next);
  was_reset_ = false;
}

void PullPosition::add_commit(const ExchangeView& exchange, int64_t offset, bool from_tool) {
  // Go commits -1 for a queue that it has read nothing from.
  if (offset < 0) {
    return;
  }
  // A client may repeat what the broker has told it, though that lies past the end of the queue.
  if (offset != committed_ && offset != told_ && offset > reach_) {
    Cause cause = explain_pull(offset, exchange);
    const bool is_member = pull_seq_ > 0 && (knows(connection_of(exchange)) || !from_tool);
    const bool is_starting = has_no_offset_ || lookup_failed_ || checked_bounds_ || was_reset_;
    if (!is_starting && cause != Cause::unread_reply) {
      cause = is_member ? Cause::commit_beyond_pulls : offset == looked_up_ ? Cause::seek : Cause::outside_commit;
    }
    move_to(offset, exchange, cause, true);
  }
  has_position_ = has_position_ || past_ == Past::all;
  set_committed(offset, exchange.seq);
}

void PullPosition::add_query(const ExchangeView& query) {
  if (query.outcome == "open" || has(query.fields, "incomplete")) {
    return;
  }
  introduce(query);
  lookup_seq_ = std::max(lookup_seq_, query.seq);
  const int64_t offset = query.status == "OK" && query.answered() ? offset_in(query.fields, "offset") : no_offset;
  has_no_offset_ = query.answered() && (query.status == "QUERY_NOT_FOUND" || query.status == "OFFSET_NOT_FOUND");
  lookup_failed_ = offset < 0 && !has_no_offset_;
  if (offset < 0) {
    return;
  }
  if (was_reset_ && has_position_) {
    move_to(offset, query, Cause::offset_reset, false);
  }
  // Whatever else has moved the offset is not in the traffic: another member, or an administrator.
  reach_ = std::max(reach_, offset);
  told_ = offset;
  has_position_ = true;
  was_reset_ = false;
  set_committed(offset, query.seq);
}

void PullPosition::add_lookup(const ExchangeView& lookup) {
  // It names no group, so it may come from another group, or from a tool that watches the queue.
  if (pull_seq_ > 0 && !knows(connection_of(lookup))) {
    return;
  }
  lookup_seq_ = std::max(lookup_seq_, lookup.seq);
  if (lookup.op == "min_offset") {
    // Java checks the target of a seek against both ends of the queue.
    checked_bounds_ = true;
    if (pull_seq_ > 0) {
      bounds_ms_ = real(lookup.fields, "time_ms");
    }
  } else {
    looked_up_ = offset_in(lookup.fields, "offset");
  }
}

void PullPosition::note_reset(const ExchangeView& reset) {
  lookup_seq_ = std::max(lookup_seq_, reset.seq);
  was_reset_ = true;
}

void PullPosition::preset(int64_t offset) {
  reach_ = std::max(reach_, offset);
  told_ = offset;
  has_position_ = true;
  set_committed(offset, committed_seq_);
}

void PullPosition::set_committed(int64_t offset, uint64_t seq) {
  if (seq < committed_seq_) {
    return;
  }
  committed_ = offset;
  committed_seq_ = seq;
  const auto first_kept = std::ranges::lower_bound(uncommitted_, offset, {}, &Uncommitted::offset);
  uncommitted_.erase(uncommitted_.begin(), first_kept);
  older_uncommitted_ = std::clamp<int64_t>(older_uncommitted_end_ - offset, 0, older_uncommitted_);
}

void PullPosition::add_uncommitted(const Uncommitted& message, size_t most) {
  if (uncommitted_.size() >= most) {
    const auto first_kept = uncommitted_.end() - static_cast<ptrdiff_t>(most / 2);
    older_uncommitted_ +=
        std::count_if(uncommitted_.begin(), first_kept, [&](const Uncommitted& older) { return awaits_commit(older); });
    older_uncommitted_end_ = first_kept->offset;
    uncommitted_ = {first_kept, uncommitted_.end()};
    uncommitted_.shrink_to_fit();
  }
  if (older_uncommitted_ > 0 && message.offset < older_uncommitted_end_) {
    return;
  }
  const bool is_last = uncommitted_.empty() || uncommitted_.back().offset < message.offset;
  const auto place =
      is_last ? uncommitted_.end() : std::ranges::lower_bound(uncommitted_, message.offset, {}, &Uncommitted::offset);
  if (is_last || place->offset != message.offset) {
    uncommitted_.insert(place, message);
  } else if (place->delivery_seq < message.delivery_seq) {
    *place = message;
  }
}

bool PullPosition::awaits_commit(const Uncommitted& message) const {
  return message.offset >= committed_ && !message.sent_back && !subscription_->group->broadcast;
}

int64_t PullPosition::count_uncommitted() const {
  return (subscription_->group->broadcast ? 0 : older_uncommitted_) +
         std::ranges::count_if(uncommitted_, [&](const Uncommitted& message) { return awaits_commit(message); });
}

std::optional<Incident> PullPosition::judge(const Move& move) const {
  const Group& group = *subscription_->group;
  const bool other_member = move.from_stranger && past_ == Past::unknown;
  if (group.broadcast && other_member && move.cause != Cause::seek) {
    return std::nullopt;  // Each member of a broadcast group has its own offset.
  }
  int64_t from = move.from;
  if (move.from_start) {
    const int64_t unknown_start = past_ != Past::since_reset   ? 0
                                  : queue_->lowest_stored >= 0 ? queue_->lowest_stored
                                                               : move.to;
    from = std::max(from, queue_->min_offset >= 0 ? queue_->min_offset : unknown_start);
  }
  from = read_.first_missing(from);
  const int64_t passed_to = move.by_commit ? std::min(move.to, committed_) : move.to;
  const bool may_pass_end = move.by_commit && (queue_->end_is_known || past_ != Past::unknown);
  const int64_t to = may_pass_end ? std::min(passed_to, queue_->end) : passed_to;
  Incident incident{.cause = move.cause,
                    .fits_gaps = move.fits_gaps,
                    .count = read_.missing(from, to),
                    .sighting = move.sighting,
                    .earlier_seq = move.earlier_seq,
                    .topic = queue_->topic->name,
                    .group = group.name,
                    .broker = queue_->broker,
                    .queue = queue_->id,
                    .from_offset = from,
                    .to_offset = to};
  if (incident.count == 0) {
    if (move.cause != Cause::commit_beyond_pulls) {
      return std::nullopt;
    }
    incident.proven = passed_to > from && committed_ > pulled_to_;
    incident.cause = incident.proven ? Cause::commit_beyond_end : Cause::early_commit;
    incident.fits_gaps = incident.fits_gaps || !incident.proven;
    incident.to_offset = move.to;
    return incident;
  }
  // A capture that has no look-up of the offset may lack the port that carries them.
  const bool hides_nothing = past_ != Past::unknown || (told_ >= 0 && !other_member);
  if (move.cause == Cause::pulls_jumped && group.has_push_member && !group.has_pull_member && !group.broadcast &&
      hides_nothing) {
    incident.cause = Cause::push_consumer_jumped;
  }
  if (move.cause == Cause::lookup_failed && past_ == Past::unknown) {
    incident.count = move.from_start ? 0 : incident.count;  // Other members may have read them.
  } else {
    incident.proven = incident.cause <= Cause::lookup_failed && committed_ > from;
  }
  return incident;
}

void PullPosition::make_room(FindingList& findings) {
  const bool too_many_pieces = read_.pieces() > most_read_pieces;
  if (moves_.size() <= most_moves && !too_many_pieces) {
    return;
  }
  const auto first_kept = too_many_pieces ? moves_.end() : moves_.end() - most_moves / 2;
  std::for_each(moves_.begin(), first_kept, [&](const Move& move) {
    if (const auto incident = judge(move)) {
      findings.add(*incident);
      skipped_ += incident->count;
    }
  });
  moves_.erase(moves_.begin(), first_kept);
  if (too_many_pieces) {
    read_.join_all();
  }
}

int64_t PullPosition::conclude(FindingList& findings) const {
  int64_t skipped = skipped_;
  for (const Move& move : moves_) {
    if (const auto incident = judge(move)) {
      findings.add(*incident);
      skipped += incident->count;
    }
  }
  return skipped;
}

std::optional<Incident> PullPosition::why_skipped(int64_t offset) const {
  for (const Move& move : moves_) {
    auto incident = judge(move);
    if (incident && incident->count > 0 && incident->from_offset <= offset && offset < incident->to_offset &&
        !has_read(offset)) {
      return incident;
    }
  }
  return std::nullopt;
}

}  // namespace rmqconform::account
