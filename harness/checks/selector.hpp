#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fakes/journal/pattern.hpp"
#include "harness/checks/records.hpp"

namespace rmqconform {

struct Selected {
  const Json* record = nullptr;  // In the records.
  std::string item_path;         // Under `each`, such as "messages.2".
  Json merged;                   // Under `each`, the item's fields over the record's.

  const Json& fields() const { return item_path.empty() ? *record : merged; }
};

// What a scenario tells its selectors, and learns from them.
struct ReadingContext {
  struct NamedStep {
    std::string name;
    std::optional<ApiCall> call;
  };

  std::vector<NamedStep> steps;  // Those read so far.
  std::map<std::string, ClientKind> clients;
  std::set<ClientKind> kinds;  // Of all the scenario's clients; empty if a program takes their place.
  NameCheck check_name;        // For the names that the cluster and the messages have.
  std::set<std::string> keys;  // Those that the steps use, such as "tag" or a property's name.
  bool is_bulk = false;
  bool needs_raw = false;

  std::vector<std::string> step_names() const;
  // `scope`, in which names are checked against this scenario.
  FieldScope scoped(FieldScope scope) const;
  // Reads the pattern at `key`.
  Pattern pattern(const Json& object, const std::string& key, const FieldScope& scope);
  FieldPath path(std::string_view written, const FieldScope& scope);
};

// Picks the records that a check judges or a step waits for. docs/reference/scenarios.md has the syntax.
class Selector {
 public:
  Selector() = default;
  // Throws ValueError. `fields` gets the scope of what it selects, which lasts as long as `context`.
  Selector(const Json& source, ReadingContext& context, FieldScope* fields = nullptr);

  std::vector<Selected> select(const Records& records) const { return select(records, true); }
  // All records of its kind, whatever its `where`, `after` and `before` say.
  std::vector<Selected> select_all_of_its_kind(const Records& records) const { return select(records, false); }
  // Such as `ack requests where topic is "Orders"`.
  const std::string& description() const { return description_; }
  // Whether it needs what only a driver tells, or a scenario's steps.
  bool needs_driver() const;
  // Says so if none of the scenario's clients can make such a record.
  const std::string& why_impossible() const { return why_impossible_; }
  // Whether that protocol has any of its operations.
  bool exists_in(wire::Protocol protocol) const;

  // For making up a record that would be selected: what it must hold, and a place inside the window.
  const JsonObject& subject() const { return subject_; }
  const FieldScope& record_scope() const { return record_scope_; }
  const Pattern& where() const { return where_; }
  const std::string& each() const { return each_; }
  bool is_wire() const { return !event_; }
  std::pair<int64_t, int64_t> window(const Records& records) const;

 private:
  void read_subject(const Json& source, const ReadingContext& context);
  void read_window(const Json& source, ReadingContext& context);
  std::vector<Selected> select(const Records& records, bool narrows) const;

  std::optional<EventKind> event_;
  std::vector<std::string> names_;  // Operations, steps or clients; empty for any.
  JsonObject subject_;
  FieldScope record_scope_;
  Pattern where_;
  std::string each_;
  std::shared_ptr<const Selector> after_;
  std::shared_ptr<const Selector> before_;
  std::string description_;
  std::string why_impossible_;
};

}  // namespace rmqconform
