#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "harness/checks/invariants.hpp"
#include "harness/checks/recent_map.hpp"

namespace rmqconform {
namespace {

class HotLoops : public TrafficCheck {
 public:
  bool add(const Json& exchange) override {
    const bool went_well = granted(exchange) || found_nothing(exchange) || lacks_status(exchange);
    // Commits are mostly one-way, so a client cannot know that one was dropped.
    const bool is_unanswered_commit = is(exchange, "op", "commit") && !is(exchange, "outcome", "answered");
    if ((went_well && streaks_.empty()) || !is(exchange, "from", "client") || is(exchange, "outcome", "open") ||
        is(exchange, "outcome", "oneway") || lacks_request(exchange) || is_unanswered_commit) {
      return false;
    }
    // Remoting names a message by its offset.
    const std::string request = fmt::format(
        "{} {} {} {} {} {} {} {} {} {} {} {}", text(exchange, "client_id"), text(exchange, "op"),
        text(exchange, "node"), text(exchange, "broker"), text(exchange, "group"), text(exchange, "topic"),
        integer(exchange, "queue"), text(exchange, "message_id"), integer(exchange, "queue_offset"),
        integer(exchange, "log_offset"),
        is(exchange, "op", "route") || is(exchange, "op", "assignment") ? "" : compact(member(exchange, "queues")),
        items(exchange, "entries").empty() ? text(exchange, "batch_hash") : compact(items(exchange, "entries")[0]));
    if (went_well) {
      streaks_.erase(request);
      return false;
    }
    findings_.judged();
    Streak& streak = streaks_[request];
    const double pause_ms = time_of(exchange) - streak.ended_ms;
    streak.ended_ms = time_of(exchange) + real(exchange, "latency_ms");
    if (pause_ms >= deliberate_pause_ms && !streak.suspect) {
      streak.hasty_repeats = std::max(0, streak.hasty_repeats - attempts_in_a_row);
    }
    if (streak.hasty_repeats == 0) {
      streak.began_ms = time_of(exchange);
    }
    if (pause_ms < 0 || pause_ms >= hasty_ms || ++streak.hasty_repeats < most_hasty_repeats) {
      return false;
    }
    const bool is_new = !streak.suspect && suspects_.size() < most_suspects;
    if (is_new) {
      streak.suspect = suspects_.size();
      suspects_.push_back({exchange, streak});
    } else if (streak.suspect) {
      suspects_[*streak.suspect].streak = streak;
    }
    return is_new;
  }

  Findings findings(const Evidence& evidence) const override {
    // In a bulk run the driver's own loop repeats the calls.
    if (evidence.is_bulk) {
      return {};
    }
    Findings findings = findings_;
    for (const Suspect& suspect : suspects_) {
      const auto count_before = [&](EventKind kind, double time_ms) {
        return std::ranges::count_if(
            evidence.events, [&](const EventRecord& event) { return event.kind == kind && event.time_ms < time_ms; });
      };
      // Those that ran at some time during the streak.
      const int64_t calls = std::max<int64_t>(0, count_before(EventKind::call, suspect.streak.ended_ms) -
                                                     count_before(EventKind::result, suspect.streak.began_ms));
      if (suspect.streak.hasty_repeats - calls * attempts_in_a_row >= most_hasty_repeats) {
        findings.blame(suspect.exchange, fmt::format("it was repeated {} times, each within {} ms of a refusal",
                                                     most_hasty_repeats, hasty_ms));
      }
    }
    return findings;
  }

 private:
  // No client's bounded retries come near this many, and the shortest deliberate pause of any is 10 ms.
  static constexpr int most_hasty_repeats = 30;
  static constexpr double hasty_ms = 8;
  // A client may make a few attempts after each pause, and for each call of the application.
  static constexpr int attempts_in_a_row = 4;
  static constexpr double deliberate_pause_ms = 50;
  static constexpr size_t most_suspects = 1000;

  struct Streak {
    double began_ms = 0;
    double ended_ms = 0;
    int hasty_repeats = 0;
    std::optional<size_t> suspect;
  };
  // A streak that reached the limit. The application's calls may still explain it.
  struct Suspect {
    Json exchange;
    Streak streak;
  };
  std::vector<Suspect> suspects_;
  RecentMap<Streak> streaks_;
  Findings findings_;
};

class MalformedRequests : public TrafficCheck {
 public:
  bool add(const Json& exchange) override {
    if (!is(exchange, "from", "client") || lacks_request(exchange)) {
      return false;
    }
    findings_.judged();
    const bool is_malformed =
        is(exchange, "outcome", "malformed") || as_text(member(exchange, "malformed")).starts_with("request");
    if (is_malformed) {
      findings_.blame(exchange, text(exchange, "malformed", "it could not be decoded"));
    }
    return is_malformed;
  }

  Findings findings(const Evidence& /*evidence*/) const override { return findings_; }

 private:
  Findings findings_;
};

class RepeatedIds : public TrafficCheck {
 public:
  bool add(const Json& exchange) override {
    // A consumer's own copy for its retry topic may keep the id.
    if (!is(exchange, "op", "send") || as_text(member(exchange, "topic")).starts_with('%')) {
      return false;
    }
    bool is_repeated = false;
    for (const Json& message : items(exchange, "messages")) {
      if (!has(message, "message_id") || !has(message, "body_hash")) {
        continue;
      }
      findings_.judged();
      std::string& first_body = bodies_[text(message, "message_id")];
      if (first_body.empty()) {
        first_body = text(message, "body_hash");
      } else if (!is(message, "body_hash", first_body)) {
        findings_.blame(exchange, message_label(message) + " has the id of an earlier, different message");
        is_repeated = true;
      }
    }
    return is_repeated;
  }

  Findings findings(const Evidence& /*evidence*/) const override { return findings_; }

 private:
  RecentMap<std::string> bodies_;
  Findings findings_;
};

class OffsetsMovedBack : public TrafficCheck {
 public:
  bool add(const Json& exchange) override {
    if (moves_its_group(exchange)) {
      moved_groups_.insert(text(exchange, "group"));
    }
    const bool starts_below_zero = is(exchange, "op", "receive") && integer(exchange, "offset") < 0;
    if (starts_below_zero) {
      negative_pulls_.blame(exchange, fmt::format("the pull starts at offset {}", integer(exchange, "offset")));
    }
    const bool is_answer = is(exchange, "op", "query_offset") && granted(exchange);
    if (!is_answer && !has(exchange, "commit_offset")) {
      return starts_below_zero;
    }
    // By connection, because two members of a group may fairly disagree during a rebalance.
    Floors& floors = queues_[fmt::format("{} {}", integer(exchange, "connection"), queue_key(exchange))];
    if (is_answer) {
      floors = {{time_of(exchange), integer(exchange, "offset")}};
      return false;
    }
    return add_commit(exchange, floors) || starts_below_zero;
  }

  Findings findings(const Evidence& evidence) const override {
    std::set<std::string> moved = groups_that_seek(evidence);
    moved.insert(moved_groups_.begin(), moved_groups_.end());
    Findings all = negative_pulls_;
    for (const auto& [group, findings] : by_group_) {
      all.add(moved.contains(group) ? Findings() : findings);
    }
    return all;
  }

 private:
  // From which time on no commit may go below which offset. A long poll ends long after it has committed.
  using Floors = std::map<double, int64_t>;

  static int64_t floor_at(const Floors& floors, double time_ms) {
    const auto later = floors.upper_bound(time_ms);
    return later == floors.begin() ? 0 : std::prev(later)->second;
  }

  bool add_commit(const Json& exchange, Floors& floors) {
    // A client's threads race their commits by a little, so a commit is compared only with much earlier ones.
    constexpr double race_ms = 5000;
    constexpr double remembered_ms = 60'000;
    constexpr double finest_step_ms = 100;
    const double now_ms = time_of(exchange);
    const int64_t offset = integer(exchange, "commit_offset");
    const int64_t floor = floor_at(floors, now_ms);
    const bool is_too_close = !floors.empty() && floors.rbegin()->first + finest_step_ms > now_ms + race_ms;
    if (offset > floor_at(floors, now_ms + race_ms) && !is_too_close) {
      floors[now_ms + race_ms] = offset;
    }
    while (floors.size() > 1 && std::next(floors.begin())->first < now_ms - remembered_ms) {
      floors.erase(floors.begin());
    }
    Findings& findings = by_group_[text(exchange, "group")];
    findings.judged();
    // Go commits -1 for a queue that it has read nothing from.
    const bool goes_back = offset < floor && floor > 0;
    if (goes_back) {
      findings.blame(exchange, fmt::format("the commit of offset {} goes back from {}", offset, floor));
    }
    return goes_back;
  }

  RecentMap<Floors> queues_;
  std::set<std::string> moved_groups_;
  std::map<std::string, Findings> by_group_;
  Findings negative_pulls_;
};

}  // namespace

std::unique_ptr<TrafficCheck> watch_for_hot_loops() {
  return std::make_unique<HotLoops>();
}

std::unique_ptr<TrafficCheck> watch_for_malformed_requests() {
  return std::make_unique<MalformedRequests>();
}

std::unique_ptr<TrafficCheck> watch_for_repeated_ids() {
  return std::make_unique<RepeatedIds>();
}

std::unique_ptr<TrafficCheck> watch_for_offsets_moved_back() {
  return std::make_unique<OffsetsMovedBack>();
}

}  // namespace rmqconform
