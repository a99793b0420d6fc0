#include "harness/checks/selector.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "fakes/journal/grpc_schema.hpp"

namespace rmqconform {
namespace {

Selected item_of(const Json& record, const std::string& list, size_t index) {
  Selected selected{&record, fmt::format("{}.{}", list, index), JsonObject()};
  JsonObject& merged = selected.merged.get_object();
  // These are copies of the first item's fields, and would hide that a later item lacks one.
  const auto first_items = {"message_id", "body", "tag", "lite_topic", "receipt_handle", "queue_offset"};
  for (const auto& field : record.get_object()) {
    const bool is_copy = has(items(record, list)[0], field.key()) &&
                         std::ranges::find(first_items, std::string_view(field.key())) != first_items.end();
    if (field.key() != list && !is_copy) {
      merged[field.key()] = field.value();
    }
  }
  if (const auto* item = items(record, list)[index].if_object()) {
    for (const auto& field : *item) {
      merged[field.key()] = field.value();
    }
  }
  return selected;
}

}  // namespace

std::pair<int64_t, int64_t> Selector::window(const Records& records) const {
  constexpr int64_t never = std::numeric_limits<int64_t>::max();
  const auto first = [&](const Selector& anchor) {
    const auto found = anchor.select(records);
    return found.empty() ? never : seq_of(*found.front().record);
  };
  return {after_ ? first(*after_) : 0, before_ ? first(*before_) : never};
}

std::vector<Selected> Selector::select(const Records& records, bool narrows) const {
  const auto [from, to] = narrows ? window(records) : std::pair<int64_t, int64_t>(0, INT64_MAX);
  std::vector<Selected> found;
  const auto consider = [&, from = from, to = to](const Json& record, std::string_view name) {
    if ((!names_.empty() && std::ranges::find(names_, name) == names_.end()) || seq_of(record) <= from ||
        seq_of(record) >= to) {
      return;
    }
    const size_t count = each_.empty() ? 1 : items(record, each_).size();
    for (size_t index = 0; index < count; ++index) {
      Selected candidate = each_.empty() ? Selected{&record} : item_of(record, each_, index);
      if (!narrows || where_.matches(candidate.fields())) {
        found.push_back(std::move(candidate));
      }
    }
  };
  if (is_wire()) {
    std::ranges::for_each(records.exchanges, [&](const Json& one) { consider(one, as_text(member(one, "op"))); });
    return found;
  }
  for (const EventRecord& event : records.events) {
    if (event.kind == event_) {
      consider(event.fields, event_ == EventKind::delivered ? event.client : event.step);
    }
  }
  return found;
}

bool Selector::needs_driver() const {
  return (event_ && *event_ < EventKind::connected) || (after_ && after_->needs_driver()) ||
         (before_ && before_->needs_driver());
}

bool Selector::exists_in(wire::Protocol protocol) const {
  if (event_ == EventKind::stream_ended) {
    return protocol == wire::Protocol::grpc;
  }
  return !is_wire() || names_.empty() ||
         std::ranges::any_of(names_, [&](const std::string& operation) { return protocol_has(protocol, operation); });
}

}  // namespace rmqconform
