#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/cluster/cluster.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/library/input.hpp"
#include "harness/control/account_verdict.hpp"

namespace rmqconform {
namespace {

// Describes only what has changed, so that a wait does not decode the whole journal at each request.
void bring_up_to_date(Calls& calls, const Journal::Changes& changes) {
  if (changes.lost > 0) {
    throw UserError(fmt::format("the journal has forgotten {} entries; raise its limits in FakeOptions", changes.lost));
  }
  const auto seq_of = [](const Call& call) { return static_cast<uint64_t>(integer(fields_of(call), "seq")); };
  for (const Exchange& exchange : changes.exchanges) {
    Call call(std::make_shared<const Call::Record>(Call::Record{describe(exchange, Detail::raw)}));
    const auto place = std::ranges::lower_bound(calls, exchange.seq, {}, seq_of);
    if (place == calls.end() || seq_of(*place) != exchange.seq) {
      calls.insert(place, std::move(call));
    } else {
      *place = std::move(call);
    }
  }
}

}  // namespace

struct FakeCluster::Parts {
  explicit Parts(ClusterOptions options) : cluster(std::move(options)), account(cluster, {}) {}

  Cluster cluster;
  control::LiveAccount account;
};

FakeCluster::FakeCluster(const JsonInput& description, const FakeOptions& options) {
  interpret(description, "description", [&](const Json& value) {
    parts_ = std::make_unique<Parts>(
        ClusterOptions{.description = value,
                       .standard_ports = options.standard_ports,
                       .seed = options.seed,
                       .journal_limits = {.entries = options.journal_entries, .bytes = options.journal_bytes}});
  });
}

FakeCluster::~FakeCluster() = default;

std::string FakeCluster::nameserver() const {
  return parts_->cluster.nameserver();
}

std::string FakeCluster::proxy() const {
  return parts_->cluster.proxy();
}

std::string FakeCluster::proxy_remoting() const {
  return parts_->cluster.proxy_remoting();
}

std::vector<std::string> FakeCluster::brokers() const {
  return parts_->cluster.brokers();
}

std::string FakeCluster::certificate_authority() {
  return certificate_authority_pem();
}

std::string FakeCluster::fault(const JsonInput& rule) {
  return text(parse_json(run("fault", rule)), "id");
}

int64_t FakeCluster::hits(std::string_view id) {
  const Json rules = parts_->cluster.command("faults");
  std::vector<std::string> ids;
  for (const Json& rule : rules.get_array()) {
    if (ids.emplace_back(text(rule, "id")) == id) {
      return integer(rule, "hits");
    }
  }
  throw UserError(unknown_name("rule", id, ids));
}

std::string FakeCluster::run(std::string_view name, const JsonInput& arguments) {
  Json result;
  interpret(arguments, std::string(name), [&](const Json& value) { result = parts_->cluster.command(name, value); });
  return compact(result);
}

MessageReport FakeCluster::account(bool strict) const {
  const Json report =
      control::account_with_verdict(parts_->account.since_reset(), parts_->cluster.settings_warnings(), strict);
  return {.verdict = text(report, "verdict"), .text = text(report, "text"), .json = compact(report)};
}

std::ostream& operator<<(std::ostream& out, const MessageReport& report) {
  return out << report.text;
}

Calls FakeCluster::journal() const {
  return wait_until([](const Calls&) { return true; });
}

Calls FakeCluster::wait_until(const std::function<bool(const Calls&)>& done, std::chrono::milliseconds limit) const {
  const auto now = std::chrono::steady_clock::now;
  const auto deadline = now() + std::min<std::chrono::milliseconds>(limit, std::chrono::years(1));  // No overflow.
  Calls calls;
  for (uint64_t seq = 0;; parts_->cluster.journal().wait_past(seq, deadline)) {
    const Journal::Changes changes = parts_->cluster.journal().since(seq);
    bring_up_to_date(calls, changes);
    seq = changes.last_seq;
    if (done(calls) || now() >= deadline) {
      return calls;
    }
  }
}

Calls FakeCluster::wait_for(const JsonInput& pattern, size_t count, std::chrono::milliseconds limit) const {
  const Pattern wanted = pattern_from(pattern);
  const auto matches = [&](const Call& call) { return wanted.matches(fields_of(call)); };
  const Calls all = wait_until(
      [&](const Calls& calls) { return static_cast<size_t>(std::ranges::count_if(calls, matches)) >= count; }, limit);
  Calls found = all.where(pattern);
  if (found.size() < count) {
    std::ostringstream message;
    message << "waited " << limit.count() << " ms for " << count << (count == 1 ? " call" : " calls") << " where "
            << compact(wanted.source()) << ", but saw " << found.size() << " among " << all;
    throw UserError(message.str());
  }
  return found;
}

}  // namespace rmqconform
