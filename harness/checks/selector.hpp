#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fakes/journal/pattern.hpp"
#include "harness/checks/evidence.hpp"

namespace rmqconform {

struct Selected {
  const Json* record = nullptr;  // In the evidence.
  std::string item_path;         // Under `each`, such as "messages.2".
  Json merged;                   // Under `each`, the item's fields over the record's.

  const Json& fields() const { return item_path.empty() ? *record : merged; }
};

// What a scenario tells its selectors, and learns from them.
struct ReadingContext {
  std::vector<std::string> steps;
  std::vector<std::string> clients;
  bool needs_raw = false;

  // Reads the pattern at `key`, which may name fields of events too.
  Pattern pattern(const Json& object, const std::string& key);
};

// Picks the records that a check judges or a step waits for. docs/reference/scenarios.md has the syntax.
class Selector {
 public:
  Selector() = default;
  // Throws ValueError.
  Selector(const Json& source, ReadingContext& context);

  std::vector<Selected> select(const Evidence& evidence) const;
  // Such as `ack exchanges where {"topic":"Orders"}`.
  const std::string& description() const { return description_; }

  // For making up a record that would be selected: what it must hold, and a place inside the window.
  const Pattern& subject() const { return subject_; }
  const Pattern& where() const { return where_; }
  const std::string& each() const { return each_; }
  bool is_wire() const { return is_wire_; }
  std::pair<int64_t, int64_t> window(const Evidence& evidence) const;

 private:
  Pattern subject_;
  Pattern where_;
  std::string each_;
  bool is_wire_ = false;
  std::shared_ptr<const Selector> after_;
  std::shared_ptr<const Selector> before_;
  std::string description_;
};

}  // namespace rmqconform
