#include "fakes/faults/rule_book.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/journal/fields.hpp"

namespace rmqconform::faults {
namespace {

// Describes an exchange only when a rule asks, and only as far.
class LazyFields {
 public:
  explicit LazyFields(const Exchange& exchange) : exchange_(exchange) {}

  const Json& get(bool raw) {
    if (fields_.is_null() || (raw && !raw_)) {
      fields_ = describe(exchange_, raw ? Detail::raw : Detail::fields);
      raw_ = raw;
    }
    return fields_;
  }

 private:
  const Exchange& exchange_;
  Json fields_;
  bool raw_ = false;
};

bool rule_matches(const Rule& rule, LazyFields& fields) {
  if (!rule.where.empty() && !rule.where.matches(fields.get(rule.where.needs_raw()))) {
    return false;
  }
  // An empty poll must not use up a rule that edits messages.
  const auto& edit = rule.actions.edit_messages;
  return !edit || rule.match_point == MatchPoint::request ||
         std::ranges::any_of(items(fields.get(false), "messages"),
                             [&](const Json& message) { return edit->where.matches(message); });
}

}  // namespace

std::string RuleBook::add(const Json& source, Side side) {
  auto rule = std::make_shared<Rule>(source, side);
  if (numbers_.contains(rule->id)) {
    throw ValueError("/id", fmt::format("there is already a rule with the id \"{}\"", rule->id));
  }
  uint64_t& added = added_.at(static_cast<size_t>(side));
  ++added;
  for (uint64_t number = added; rule->id.empty() || numbers_.contains(rule->id); ++number) {
    rule->id = fmt::format("{}-{}", side == Side::mutant ? "mutant" : "fault", number);
  }
  Random seeding(Random(seed_).next() + added * 2 + static_cast<uint64_t>(side));
  const uint64_t number = added_[0] + added_[1];
  entries_[number] = {.rule = rule,
                      .number = number,
                      .skips_left = integer(source, "skip"),
                      .times = integer(source, "times", INT64_MAX),
                      .chance = real(source, "chance", 1),
                      .random = Random(seeding.next())};
  numbers_.emplace(rule->id, number);
  add_to_index(entries_[number]);
  return rule->id;
}

void RuleBook::add_to_index(const Entry& entry) {
  for (const std::string_view operation : entry.rule->operations) {
    active_.at(slot_of(entry.rule->side, entry.rule->match_point))[operation].add(entry.number, entry.rule->where);
  }
}

JsonArray RuleBook::list() const {
  JsonArray rules;
  for (const auto& [number, entry] : entries_) {
    JsonObject rule = {{"id", entry.rule->id}};
    rule.insert(entry.rule->source.get_object().begin(), entry.rule->source.get_object().end());
    rule["hits"] = entry.hits;
    rule["active"] = entry.active;
    if (entry.rule->side == Side::mutant) {
      rule["mutant"] = true;
    }
    rules.emplace_back(std::move(rule));
  }
  return rules;
}

void RuleBook::require(const std::optional<std::string>& id) const {
  if (id && !numbers_.contains(*id)) {
    std::vector<std::string> known;
    for (const auto& [number, entry] : entries_) {
      known.push_back(entry.rule->id);
    }
    throw ValueError("/id", unknown_name("rule", *id, known));
  }
}

void RuleBook::deactivate(Entry& entry) {
  if (!std::exchange(entry.active, false)) {
    return;
  }
  ByOperation& slot = active_.at(slot_of(entry.rule->side, entry.rule->match_point));
  for (const std::string_view operation : entry.rule->operations) {
    slot[operation].remove(entry.number);
    if (slot[operation].empty()) {
      slot.erase(operation);
    }
  }
}

void RuleBook::lift(const std::optional<std::string>& id) {
  require(id);
  if (id) {
    Entry& entry = entries_.at(numbers_.at(*id));
    entry.lifted = true;
    deactivate(entry);
    return;
  }
  for (auto& [number, entry] : entries_) {
    entry.lifted = entry.lifted || !entry.rule->is_permanent;
    entry.active = entry.active && !entry.lifted;
  }
  // Quicker than taking thousands of rules out one by one.
  active_ = {};
  for (const auto& [number, entry] : entries_) {
    if (entry.active) {
      add_to_index(entry);
    }
  }
}

void RuleBook::remove(const std::optional<std::string>& id) {
  lift(id);
  if (id) {
    entries_.erase(numbers_.extract(*id).mapped());
    return;
  }
  std::erase_if(numbers_, [&](const auto& named) { return !entries_.at(named.second).rule->is_permanent; });
  std::erase_if(entries_, [](const auto& numbered) { return !numbered.second.rule->is_permanent; });
}

bool RuleBook::has_rules(Side side, MatchPoint match_point, std::string_view operation) const {
  const ByOperation& slot = active_.at(slot_of(side, match_point));
  return !slot.empty() && slot.contains(operation);
}

std::shared_ptr<const Rule> RuleBook::choose(Side side, MatchPoint match_point, const Exchange& exchange) {
  if (!has_rules(side, match_point, exchange.op)) {
    return nullptr;
  }
  LazyFields fields(exchange);
  Entry* chosen = nullptr;
  const RuleIndex& index = active_.at(slot_of(side, match_point)).at(exchange.op);
  for (const uint64_t number : index.candidates([&]() -> const Json& { return fields.get(false); })) {
    Entry* entry = &entries_.at(number);
    // A match counts towards `skip` even when an earlier rule acts on it.
    if ((chosen != nullptr && entry->skips_left == 0) || !entry->rule->can_act_on(exchange) ||
        !rule_matches(*entry->rule, fields)) {
      continue;
    }
    if (entry->skips_left > 0) {
      --entry->skips_left;
    } else if (entry->random.chance(entry->chance)) {
      chosen = entry;
    }
  }
  if (chosen == nullptr) {
    return nullptr;
  }
  if (++chosen->hits == chosen->times) {
    deactivate(*chosen);
  }
  return chosen->rule;
}

}  // namespace rmqconform::faults
