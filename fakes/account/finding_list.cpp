#include "fakes/account/finding_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/counted.hpp"

namespace rmqconform::account {
namespace {

constexpr size_t most_seqs = 8;
constexpr size_t most_places = 5000;

// In the order of Check.
constexpr auto check_summaries = std::to_array<CheckSummary>({
    {"no-skipped-messages", "a group receives every message below its committed offset", "loss"},
    {"no-skipped-backlog", "a new group starts at the beginning of its queues", "loss"},
    {"retries-kept", "a group does not commit past a failed message until the broker has accepted its retry", "loss"},
    {"sends-stored", "every message that a client tries to send is stored", "loss"},
    {"no-duplicates", "no message is stored twice", "duplicate"},
    {"no-dead-letters", "no message goes to a dead-letter topic", "loss"},
    {"transactions-ended", "every transaction is committed or rolled back", "loss"},
    {"account-complete", "the message account follows every topic, group and queue", "loss"},
});

struct Kind {
  std::string_view name;
  int64_t Totals::* count;
  std::string_view text;
};

constexpr Kind skipped_kind{"skipped", &Totals::skipped, "group {group} skipped {messages} of {place}: {reason}"};
constexpr Kind doubtful_kind{"skipped", &Totals::skipped,
                             "group {group} may have lost {messages} of {place}: {reason}"};
constexpr Kind unstored_kind{"never_stored", &Totals::never_stored,
                             "{messages} to {place} {was} never stored: {reason}"};
constexpr Kind unanswered_kind{"never_stored", &Totals::never_stored,
                               "nothing shows that {messages} to {place} {was} stored: {reason}"};
constexpr Kind twice_kind{"stored_twice", &Totals::stored_twice,
                          "{messages} of {place} {was} stored more than once: {reason}"};
constexpr Kind dead_kind{"dead_lettered", &Totals::dead_lettered,
                         "{messages} of {place} went to the dead-letter topic of group {group}: {reason}"};
constexpr Kind commit_kind{"", nullptr,
                           "group {group} committed offset {to} of {place} before it had pulled that far: {reason}"};
constexpr Kind transaction_kind{"", nullptr, "{messages} to {place} {was} neither committed nor rolled back: {reason}"};
constexpr Kind limit_kind{"", nullptr, "{reason}"};

struct CauseRow {
  std::string_view name;
  Check check;
  const Kind& kind;
  std::string_view reason;
};

// In the order of Cause.
constexpr auto cause_rows = std::to_array<CauseRow>({
    {"commit-beyond-pulls", Check::skipped, skipped_kind, "it committed an offset beyond where its pulls had reached"},
    {"unread-reply", Check::skipped, skipped_kind, "it moved on after a pull whose reply was lost or unreadable"},
    {"push-consumer-jumped", Check::skipped, skipped_kind, "its pulls jumped ahead, and a push consumer cannot seek"},
    {"lookup-failed", Check::skipped, skipped_kind, "the look-up of its offset failed, and it started further on"},
    {"commit-beyond-end", Check::skipped, commit_kind,
     "no message is known to be there yet, and a restart would skip those that come"},
    {"send-refused", Check::sends, unstored_kind, "the last attempt got {status}"},
    {"send-unanswered", Check::sends, unanswered_kind, "the last attempt got {status}"},
    {"send-maybe-repeated", Check::sends, unanswered_kind,
     "the last attempt got {status}, but a later message with the same key or body may be a resend"},
    {"retry-refused", Check::retries, doubtful_kind,
     "the retry got {status}, and the offset then moved on. The wire cannot show whether the client retried locally"},
    {"dead-letter-refused", Check::retries, doubtful_kind,
     "the move to the dead-letter topic got {status}, and the client then sent an ack"},
    {"left-out", Check::skipped, doubtful_kind,
     "the group has no filter, but the broker's reply left out what was stored"},
    {"new-group", Check::backlog, skipped_kind, "it had no stored offset, and did not start at the beginning"},
    {"seek", Check::skipped, skipped_kind, "it looked up an offset and moved there, as a seek does"},
    {"pulls-jumped", Check::skipped, skipped_kind, "its pulls jumped ahead, which may be a seek"},
    {"offset-reset", Check::skipped, skipped_kind, "an administrator reset its offset"},
    {"offset-moved", Check::skipped, skipped_kind,
     "the broker moved its offset, after a reset or because the messages had expired"},
    {"outside-commit", Check::skipped, skipped_kind,
     "a client that had not pulled from the queue committed a later offset, as an admin tool does"},
    {"early-commit", Check::skipped, commit_kind,
     "nothing was skipped in the end, but a crash could have lost messages"},
    {"dead-letter", Check::dead_letters, dead_kind, "the group gets no more retries"},
    {"transaction-open", Check::transactions, transaction_kind, "no consumer gets a message of an open transaction"},
    {"resent-after-failure", Check::duplicates, twice_kind,
     "the client sent again after a reply that was lost, late or not OK"},
    {"resent-with-new-id", Check::duplicates, twice_kind,
     "the same body was sent under a new id, after a reply that was lost, late or not OK"},
    {"resent-after-ok", Check::duplicates, twice_kind, "the client sent the same id and body again after SEND_OK"},
    {"found-twice", Check::duplicates, twice_kind, "the same id and body were delivered from two places"},
    {"redelivered", Check::duplicates, twice_kind, "the redeliver command made a copy"},
    {"too-many-names", Check::complete, limit_kind,
     "the traffic has too many topics, groups and queues, and the account left out the later ones"},
});
static_assert(cause_rows.size() == static_cast<size_t>(Cause::too_many_names) + 1);

const CauseRow& row_of(Cause cause) {
  return cause_rows.at(static_cast<size_t>(cause));
}

template <class Item>
void keep_few(std::vector<Item>& kept, Item item, size_t most) {
  if (kept.size() < most && item != Item() && std::ranges::find(kept, item) == kept.end()) {
    kept.push_back(std::move(item));
  }
}

}  // namespace

std::string_view reason_for(Cause cause) {
  return row_of(cause).reason;
}

void add_example(Report& report, Example example) {
  if (std::ranges::count(report.examples, example.kind, &Example::kind) < int64_t{most_examples}) {
    report.examples.push_back(std::move(example));
  }
}

void FindingList::add(const Incident& incident) {
  Place place(incident.group, incident.topic, incident.broker, incident.queue);
  if (entries_.size() >= most_places && !entries_.contains(place)) {
    place = {"(others)", "other topics", "", std::nullopt};
  }
  const auto [found, is_new] = entries_[place].try_emplace({incident.cause, incident.proven});
  Entry& entry = found->second;
  Finding& finding = entry.finding;
  const double time_ms = incident.sighting.time_ms;
  if (is_new) {
    entry = {{.from_ms = time_ms, .to_ms = time_ms, .node = incident.sighting.node},
             incident.from_offset,
             incident.to_offset,
             std::string(incident.status)};
    std::tie(finding.group, finding.topic, finding.broker, finding.queue) = place;
  }
  finding.count += incident.count;
  if (!incident.fits_gaps) {
    entry.count_despite_gaps = entry.count_despite_gaps.value_or(0) + incident.count;
  }
  finding.from_ms = std::min(finding.from_ms, time_ms);
  finding.to_ms = std::max(finding.to_ms, time_ms);
  entry.from_offset = std::min(entry.from_offset, incident.from_offset);
  entry.to_offset = std::max(entry.to_offset, incident.to_offset);
  keep_few(finding.seqs, incident.earlier_seq, most_seqs);
  keep_few(finding.seqs, incident.sighting.seq, most_seqs);
  if (finding.message_ids.size() < most_examples) {
    keep_few(finding.message_ids, std::string(incident.message_id), most_examples);
  }
}

void FindingList::name_skipped(const Incident& place) {
  const auto found = entries_.find(Place(place.group, place.topic, place.broker, place.queue));
  if (found == entries_.end()) {
    return;
  }
  for (auto& [cause, entry] : found->second) {
    if (entry.from_offset <= place.from_offset && place.from_offset < entry.to_offset && entry.finding.count > 0) {
      return keep_few(entry.finding.message_ids, std::string(place.message_id), most_examples);
    }
  }
}

void FindingList::write_to(Report& report, bool whole, bool has_gaps) const {
  std::multimap<std::pair<bool, Cause>, const Entry*> in_order;
  for (const auto& [place, by_cause] : entries_) {
    for (const auto& [cause, entry] : by_cause) {
      if (!has_gaps || entry.count_despite_gaps) {
        in_order.emplace(std::pair(!cause.second || has_gaps, cause.first), &entry);
      }
    }
  }
  for (const auto& [rank, entry] : in_order) {
    const auto& [unsettled, cause] = rank;
    const CauseRow& row = row_of(cause);
    Finding& finding = report.findings.emplace_back(entry->finding);
    finding.check = check_summaries.at(static_cast<size_t>(row.check)).name;
    finding.cause = row.name;
    finding.total = row.kind.name;
    finding.proven = !unsettled;
    finding.count = has_gaps ? *entry->count_despite_gaps : finding.count;
    finding.forced = cause == Cause::resent_after_failure || cause == Cause::resent_with_new_id;
    std::ranges::sort(finding.seqs);

    // A capture may lack the retry that stored a refused message.
    const Kind& wording = unsettled && cause <= Cause::lookup_failed             ? doubtful_kind
                          : cause == Cause::send_refused && (!whole || has_gaps) ? unanswered_kind
                                                                                 : row.kind;
    std::string place = finding.topic + (finding.queue ? fmt::format(", queue {}", *finding.queue) : "");
    const auto in_words = [&](int64_t count) {
      return fmt::format(fmt::runtime(wording.text), fmt::arg("group", finding.group), fmt::arg("place", place),
                         fmt::arg("to", entry->to_offset),
                         fmt::arg("messages", count > 0 ? counted(count, "message") : "messages"),
                         fmt::arg("was", count == 1 ? "was" : "were"),
                         fmt::arg("reason", fmt::format(fmt::runtime(row.reason), fmt::arg("status", entry->status))));
    };
    const std::string of_one = in_words(1);
    if (&row.kind == &skipped_kind && finding.count > 0) {
      place += fmt::format(", from offset {}", entry->from_offset);
    }
    finding.text = in_words(finding.count);
    if (row.kind.count == nullptr || finding.count == 0) {
      continue;
    }
    report.totals.*row.kind.count += finding.count;
    for (const std::string& id : finding.message_ids) {
      add_example(report, {finding.total, of_one, id, finding.topic, finding.group});
    }
    if (finding.message_ids.empty()) {
      add_example(report, {finding.total, finding.text, "", finding.topic, finding.group});
    }
    if (cause == Cause::redelivered) {
      report.findings.pop_back();  // The test asked for it, so it is only counted.
    }
  }
  for (size_t index = 0; index < judged_.size(); ++index) {
    report.checks.emplace_back(check_summaries.at(index)).judged = judged_.at(index);
  }
  if (std::ranges::count(report.findings, check_summaries.back().name, &Finding::check) > 0) {
    report.checks.push_back(check_summaries.back());
  }
}

}  // namespace rmqconform::account
