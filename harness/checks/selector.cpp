#include "harness/checks/selector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace rmqconform {
namespace {

constexpr int64_t never = std::numeric_limits<int64_t>::max();

void require_among(const Json& names, std::string_view kind, const std::vector<std::string>& known) {
  for (const Json& name : as_list(names)) {
    if (std::ranges::find(known, as_text(name)) == known.end()) {
      throw ValueError("", unknown_name(kind, as_text(name), known));
    }
  }
}

std::string listed(const Json& names) {
  std::vector<std::string> all;
  for (const Json& name : as_list(names)) {
    all.emplace_back(as_text(name));
  }
  return join(all, " or ");
}

// The pattern that the records of a selector's kind match, and how people call them.
std::pair<JsonObject, std::string> read_subject(const Json& source, const ReadingContext& context) {
  const auto kinds = {"wire", "result", "delivered", "event"};
  if (std::ranges::count_if(kinds, [&](const char* key) { return has(source, key); }) != 1) {
    throw ValueError("", R"(this needs exactly one of "wire", "result", "delivered" and "event")");
  }
  const auto narrowed = [&](JsonObject subject, const char* key, const char* field, const char* kind,
                            const std::vector<std::string>& known) {
    if (!is(source, key, "*")) {
      within(fmt::format("/{}", key), [&] { require_among(member(source, key), kind, known); });
      subject[field] = member(source, key);
    }
    return subject;
  };
  if (has(source, "wire")) {
    return {narrowed({}, "wire", "op", "operation", wire::operation_names()),
            is(source, "wire", "*") ? "requests" : listed(member(source, "wire")) + " requests"};
  }
  if (has(source, "result")) {
    return {narrowed({{"event", "result"}}, "result", "step", "step", context.steps),
            fmt::format("results of step \"{}\"", listed(member(source, "result")))};
  }
  if (has(source, "delivered")) {
    return {
        narrowed({{"event", "delivered"}}, "delivered", "client", "client", context.clients),
        "deliveries to " + (is(source, "delivered", "*") ? "the application" : listed(member(source, "delivered")))};
  }
  return {JsonObject{{"event", member(source, "event")}}, listed(member(source, "event")) + " events"};
}

std::shared_ptr<const Selector> read_anchor(const Json& source, const std::string& key, ReadingContext& context,
                                            std::string& description) {
  const Json& anchor = member(source, key);
  if (anchor.is_null()) {
    return nullptr;
  }
  return within("/" + key, [&] {
    if (anchor.is_object()) {
      auto selector = std::make_shared<const Selector>(anchor, context);
      description += fmt::format(" {} the first of the {}", key, selector->description());
      return selector;
    }
    require_among(anchor, "step", context.steps);
    description += fmt::format(" {} step \"{}\"", key, as_text(anchor));
    return std::make_shared<const Selector>(JsonObject{{"event", "step"}, {"where", JsonObject{{"step", anchor}}}},
                                            context);
  });
}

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

Pattern ReadingContext::pattern(const Json& object, const std::string& key) {
  Pattern read = within("/" + key, [&] { return Pattern(member(object, key), event_field_names()); });
  needs_raw = needs_raw || read.needs_raw();
  return read;
}

Selector::Selector(const Json& source, ReadingContext& context)
    : where_(context.pattern(source, "where")), each_(text(source, "each")), is_wire_(has(source, "wire")) {
  auto [subject, noun] = read_subject(source, context);
  subject_ = Pattern(std::move(subject), event_field_names());
  description_ = each_.empty() ? noun : fmt::format("{} of {}", each_, noun);
  if (!where_.empty()) {
    description_ += " where " + compact(where_.source());
  }
  after_ = read_anchor(source, "after", context, description_);
  before_ = read_anchor(source, "before", context, description_);
}

std::pair<int64_t, int64_t> Selector::window(const Evidence& evidence) const {
  const auto first = [&](const Selector& anchor) {
    const auto found = anchor.select(evidence);
    return found.empty() ? never : seq_of(*found.front().record);
  };
  return {after_ ? first(*after_) : 0, before_ ? first(*before_) : never};
}

std::vector<Selected> Selector::select(const Evidence& evidence) const {
  const auto [from, to] = window(evidence);
  std::vector<Selected> found;
  for (const Json& record : is_wire_ ? evidence.exchanges : evidence.events) {
    if (!subject_.matches(record) || seq_of(record) <= from || seq_of(record) >= to) {
      continue;
    }
    const size_t count = each_.empty() ? 1 : items(record, each_).size();
    for (size_t index = 0; index < count; ++index) {
      Selected candidate = each_.empty() ? Selected{&record} : item_of(record, each_, index);
      if (where_.matches(candidate.fields())) {
        found.push_back(std::move(candidate));
      }
    }
  }
  return found;
}

}  // namespace rmqconform
