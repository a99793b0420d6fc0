#include "fakes/faults/faulted_request.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "fakes/faults/edits.hpp"
#include "fakes/faults/rule_commands.hpp"

namespace rmqconform::faults {
namespace {

const Actions no_actions;

Outcome outcome_of(const Actions& actions) {
  if (actions.rst_stream) {
    return Outcome::reset;
  }
  if (actions.reset || (actions.close && !actions.status)) {
    return Outcome::closed;
  }
  const bool spoiled = actions.corrupt || actions.cut || (actions.grpc_status && actions.store);
  return spoiled || actions.withholds_reply() ? Outcome::dropped : Outcome::answered;
}

}  // namespace

FaultedRequest::FaultedRequest(std::shared_ptr<Session> session, Exchange exchange)
    : session_(std::move(session)), exchange_(std::move(exchange)), oneway_(exchange_.outcome == Outcome::oneway) {}

const Actions& FaultedRequest::actions() const {
  return fault_ ? fault_->actions : no_actions;
}

bool FaultedRequest::passes_reply_through() const {
  const RuleBook& rules = session_->tap().rules;
  return !fault_ && !mutant_ && !ended_ && !oneway_ && !rules.has_rules(Side::fault, MatchPoint::reply, exchange_.op) &&
         !rules.has_rules(Side::mutant, MatchPoint::reply, exchange_.op);
}

void FaultedRequest::take_fault(std::shared_ptr<const Rule> fault) {
  fault_ = std::move(fault);
  if (fault_) {
    exchange_.faults = {fault_->id};
    releases_before_fault_ = session_->tap().pauses.releases();
  }
  if (!actions().commands.is_null()) {
    Exchange so_far = exchange_;
    so_far.replies = reply_.messages;
    start_commands(session_->tap(), *fault_, so_far);
  }
}

std::shared_ptr<const Rule> FaultedRequest::choose_for_reply(Side side, const Reply& reply, Outcome outcome) {
  RuleBook& rules = session_->tap().rules;
  if (!rules.has_rules(side, MatchPoint::reply, exchange_.op)) {
    return nullptr;
  }
  Exchange answered = exchange_;
  answered.outcome = outcome;
  answered.replies = reply.messages;
  answered.grpc_status = reply.grpc_status.value_or(0);
  return rules.choose(side, MatchPoint::reply, answered);
}

// A request that cannot be decoded costs the client its connection. Any other exception is our own failure.
void FaultedRequest::guarded(Step step) {
  try {
    (this->*step)();
  } catch (const DecodeError& error) {
    exchange_.note = error.what();
    end(Outcome::malformed, {});
    session_->link().close();
  } catch (const std::exception& error) {
    session_->tap().note_internal_error(error.what());
    if (ended_ || oneway_ || exchange_.from_server) {
      return;
    }
    const Actions failure{.status = StatusCodes{.remoting = 1, .grpc = 50001}, .remark = error.what()};
    const Reply reply = rewrite(exchange_, {}, failure, Side::fault, session().server());
    end(Outcome::answered, reply);
    return_reply(reply, no_actions);
  }
}

void FaultedRequest::pause_before(Step step) {
  // A long poll gets its reply late. By then the rule may have ended, and nobody would release it.
  const auto has_ended = [&tap = session_->tap(), this] {
    return tap.rules.is_lifted(fault_->id) && tap.pauses.was_released(fault_->id, releases_before_fault_);
  };
  if (actions().waits() && !has_ended()) {
    pause_ = session_->tap().pauses.add(fault_->id, actions().delay_ms,
                                        [self = shared_from_this(), step] { self->guarded(step); });
  } else {
    (this->*step)();
  }
}

void FaultedRequest::add_to_journal() {
  exchange_.reply_time_us = exchange_.outcome == Outcome::open ? 0 : exchange_.time_us;
  exchange_.seq = session_->tap().journal.add(exchange_);
  ended_ = exchange_.outcome != Outcome::open;
}

void FaultedRequest::end(Outcome outcome, const Reply& reply) {
  if (exchange_.seq == 0) {
    add_to_journal();
  }
  ended_ = answered_ = true;
  exchange_.outcome = outcome;
  exchange_.reply_time_us = session_->tap().now_us();
  bool found = false;
  const auto complete = [&](Exchange& entry) {
    found = true;
    entry.outcome = exchange_.outcome;
    entry.reply_time_us = exchange_.reply_time_us;
    entry.replies = reply.messages;
    entry.reply_rest = reply.rest;
    entry.grpc_status = reply.grpc_status.value_or(0);
    entry.gap = exchange_.gap;
    entry.faults = exchange_.faults;
    entry.note = exchange_.note;
  };
  Journal& journal = session_->tap().journal;
  journal.update(exchange_.seq, std::cref(complete));
  // A poll may outlast a reset of the journal, and what it then delivers must still show.
  if (!found) {
    Exchange whole = exchange_;
    complete(whole);
    journal.add(std::move(whole));
  }
  session_->untrack(exchange_.seq);
}

void FaultedRequest::begin() {
  guarded(exchange_.from_server ? &FaultedRequest::admit_from_server : &FaultedRequest::admit);
  if (!ended_ && !exchange_.from_server) {
    session_->track(exchange_.seq, shared_from_this());
  }
}

void FaultedRequest::answer(Reply reply, bool gap) {
  if (std::exchange(answered_, true)) {
    return;
  }
  const auto alive = shared_from_this();
  reply_ = std::move(reply);
  exchange_.gap = gap;
  guarded(exchange_.from_server ? &FaultedRequest::take_clients_reply : &FaultedRequest::take_reply);
}

void FaultedRequest::abandon(Outcome outcome) {
  if (ended_) {
    return;
  }
  const auto alive = shared_from_this();
  const bool answered = answered_;
  session_->tap().pauses.cancel(pause_);
  end(session_->is_silent() ? Outcome::dropped : outcome, reply_);
  // The back end may yet reply, and the journal should show what it applied.
  answered_ = answered;
}

void FaultedRequest::admit() {
  RuleBook& rules = session_->tap().rules;
  mutant_ = rules.choose(Side::mutant, MatchPoint::request, exchange_);
  if (mutant_ && mutant_->actions.drop) {
    Actions pretended = mutant_->actions;
    pretended.status = pretended.status.value_or(ok_status);
    if (!oneway_) {
      return_reply(rewrite(exchange_, {}, pretended, Side::mutant, session().server()), no_actions);
    }
    ended_ = true;
    return;
  }
  if (mutant_) {
    edit_request(exchange_, mutant_->actions.edit_request);
  }
  if (session_->is_silent()) {
    exchange_.outcome = Outcome::dropped;
    add_to_journal();
    return;
  }
  take_fault(rules.choose(Side::fault, MatchPoint::request, exchange_));
  if (oneway_ && !actions().reaches_back_end()) {
    exchange_.outcome = Outcome::dropped;
  }
  // A one-way send that is handled at once stays open until then, so that no reader of the journal misses a refusal.
  const bool stays_open =
      exchange_.outcome == Outcome::oneway && exchange_.op == "send" && (actions().store || !actions().waits());
  exchange_.outcome = stays_open ? Outcome::open : exchange_.outcome;
  add_to_journal();
  if (fault_ && !actions().store) {
    push_and_pause();
  } else {
    serve();
  }
  if (stays_open && !ended_) {
    end(Outcome::oneway, is_refused_oneway_send() ? reply_ : Reply());
  }
}

void FaultedRequest::push_and_pause() {
  if (!actions().push.is_null()) {
    try {
      session_->tap().back_end.command("push", actions().push);
    } catch (const ValueError& error) {
      session_->tap().note_internal_error("rule " + fault_->id + " could not push: " + error.what());
    }
  }
  if (actions().goaway) {
    go_away(*actions().goaway);
  }
  pause_before(actions().store ? &FaultedRequest::conclude : &FaultedRequest::serve);
}

void FaultedRequest::serve() {
  if (!session_->link().is_open()) {
    // A oneway request is not among the open ones that end with their connection.
    if (oneway_) {
      end(Outcome::closed, {});
    }
  } else if (!fault_) {
    hand_over(exchange_);
  } else if (!actions().reaches_back_end()) {
    conclude();
  } else {
    Exchange request = exchange_;
    edit_request(request, actions().edit_request);
    if (actions().store || actions().entries.empty() || remove_refused_entries(request, actions().entries)) {
      hand_over(request);
    } else {
      conclude();
    }
    if (oneway_ && actions().store) {
      push_and_pause();
    }
  }
}

// The client never learns of this, but the message account must.
bool FaultedRequest::is_refused_oneway_send() const {
  return oneway_ && exchange_.op == "send" && !reply_.messages.empty() &&
         wire::decode_frame(reply_.messages.front()).code != 0;
}

void FaultedRequest::take_reply() {
  Tap& tap = session_->tap();
  const auto keep_unsent_reply = [&] {
    tap.journal.update(exchange_.seq, [this](Exchange& entry) {
      entry.gap = exchange_.gap;
      entry.faults = exchange_.faults;
      entry.replies = oneway_ && !is_refused_oneway_send() ? std::vector<Bytes>() : reply_.messages;
    });
  };
  if (oneway_ || ended_) {
    if (!oneway_ || exchange_.gap || is_refused_oneway_send()) {
      keep_unsent_reply();
    }
    return;
  }
  if (!fault_ && session_->link().is_open() && !session_->is_silent()) {
    take_fault(choose_for_reply(Side::fault, reply_, Outcome::open));
  }
  if (!actions().store) {
    conclude();
    return;
  }
  if (actions().waits() || !actions().push.is_null()) {
    keep_unsent_reply();
  }
  if (actions().push.is_null()) {
    push_and_pause();
  } else {
    // We are inside the back end, which must return before it can take a command.
    pause_ = tap.pauses.add({}, 0, [self = shared_from_this()] { self->guarded(&FaultedRequest::push_and_pause); });
  }
}

void FaultedRequest::conclude() {
  if (oneway_) {
    disrupt();
    return;
  }
  if (!session_->link().is_open() || session_->is_silent()) {
    end(session_->is_silent() ? Outcome::dropped : Outcome::closed, reply_);
    return;
  }
  const Outcome outcome = outcome_of(actions());
  const Reply sent =
      fault_ ? rewrite(exchange_, reply_, actions(), Side::fault, session().server()) : std::move(reply_);
  // What was never delivered is journalled as the back end gave it, so that checks know what was applied.
  reply_.grpc_status = sent.grpc_status;
  const Reply& journalled = outcome == Outcome::answered ? sent : reply_;

  if (!mutant_ || !mutant_->actions.rewrites_reply()) {
    mutant_ = choose_for_reply(Side::mutant, journalled, outcome);
  }
  const bool mutated = mutant_ && (outcome == Outcome::answered || mutant_->actions.status);
  const Reply claimed =
      mutated ? rewrite(exchange_, journalled, mutant_->actions, Side::mutant, session().server()) : Reply();
  end(outcome, journalled);
  for (int64_t copy = 0; mutant_ && copy < mutant_->actions.repeat; ++copy) {
    Exchange again = exchange_;
    again.time_us = again.reply_time_us;
    again.replies = journalled.messages;
    again.grpc_status = journalled.grpc_status.value_or(0);
    session_->tap().journal.add(std::move(again));
  }

  if (mutated && outcome != Outcome::answered) {
    return_reply(claimed, no_actions);
    return;
  }
  if (!actions().withholds_reply()) {
    return_reply(mutated ? claimed : sent, actions());
    if (actions().split) {
      session_->link().split(*actions().split);
    }
  }
  disrupt();
}

void FaultedRequest::disrupt() {
  if (actions().rst_stream) {
    reset_stream(*actions().rst_stream);
  }
  if (actions().black_hole) {
    session_->silence();
  }
  if (actions().reset) {
    session_->link().reset();
  } else if (actions().close || actions().cut) {
    session_->link().close();
  }
}

void FaultedRequest::admit_from_server() {
  take_fault(session_->tap().rules.choose(Side::fault, MatchPoint::request, exchange_));
  edit_request(exchange_, actions().edit_request);
  pause_before(&FaultedRequest::send_to_client);
}

void FaultedRequest::send_to_client() {
  if (!session_->link().is_open()) {
    return;
  }
  if (actions().goaway) {
    go_away(*actions().goaway);
  }
  const bool withheld = session_->is_silent() || actions().withholds_reply();
  exchange_.outcome = withheld ? Outcome::dropped : exchange_.outcome;
  exchange_.time_us = session_->tap().now_us();
  add_to_journal();
  if (withheld) {
    disrupt();
    return;
  }
  if (!ended_) {
    session_->track(exchange_.seq, shared_from_this());
  }
  mutant_ = session_->tap().rules.choose(Side::mutant, MatchPoint::request, exchange_);
  if (!mutant_) {
    hand_over(exchange_);
  } else if (!mutant_->actions.drop) {
    Exchange request = exchange_;
    edit_request(request, mutant_->actions.edit_request);
    hand_over(request);
  }
}

void FaultedRequest::take_clients_reply() {
  if (!mutant_ || !mutant_->actions.rewrites_reply()) {
    mutant_ = choose_for_reply(Side::mutant, reply_, Outcome::answered);
  }
  const Reply reply = mutant_ ? rewrite(exchange_, reply_, mutant_->actions, Side::mutant, session().server()) : reply_;
  end(session_->is_silent() ? Outcome::dropped : Outcome::answered, reply);
  if (!session_->is_silent()) {
    return_reply(reply, no_actions);
  }
}

void corrupt_bytes(std::string& bytes, size_t kept) {
  // No JSON text, binary header or protobuf message can consist of these.
  std::fill(bytes.begin() + static_cast<ptrdiff_t>(std::min(kept, bytes.size())), bytes.end(), '\xFF');
}

std::string_view cut_bytes(std::string_view bytes, const Actions& actions) {
  // The journal says that the reply was lost, so at least its last byte must be.
  return actions.cut && !bytes.empty() ? bytes.substr(0, std::min(*actions.cut, bytes.size() - 1)) : bytes;
}

}  // namespace rmqconform::faults
