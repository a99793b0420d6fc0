#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "harness/checks/selector.hpp"

namespace rmqconform {
namespace {

void require_among(std::string_view name, std::string_view kind, const std::vector<std::string>& known) {
  if (std::ranges::find(known, name) == known.end()) {
    throw ValueError("", unknown_name(kind, name, known));
  }
}

void require_match(std::string_view name, bool is_glob, std::string_view kind, const std::vector<std::string>& known) {
  if (!is_glob || std::ranges::none_of(known, [&](const std::string& one) { return glob_matches(name, one); })) {
    require_among(name, kind, known);
  }
}

std::vector<std::string> client_names_in(const ReadingContext& context) {
  std::vector<std::string> names;
  for (const auto& client : context.clients) {
    names.push_back(client.first);
  }
  return names;
}

// Empty for "*".
std::vector<std::string> names_at(const Json& source, const char* key, const char* kind,
                                  const std::vector<std::string>& known) {
  std::vector<std::string> names;
  for (const Json& name : is(source, key, "*") ? JsonArray() : as_list(member(source, key))) {
    within(fmt::format("/{}", key), [&] { require_among(names.emplace_back(as_text(name)), kind, known); });
  }
  return names;
}

std::string lacking_client(const ReadingContext& context, const char* which, bool (*fits)(ClientKind)) {
  return context.kinds.empty() || std::ranges::any_of(context.kinds, fits) ? ""
                                                                           : fmt::format("no step starts a {}", which);
}

bool is_consumer(ClientKind kind) {
  return kind != ClientKind::producer;
}

auto is_among(std::string_view list) {
  return [names = split(list, ' ')](const std::string& one) { return std::ranges::count(names, one) > 0; };
}

// The owners of the fields that the results of these steps have.
std::vector<std::string> result_owners(const std::vector<std::string>& steps, const ReadingContext& context) {
  std::vector<std::string> owners;
  for (const ReadingContext::NamedStep& step : context.steps) {
    const bool is_named = std::ranges::count(steps, step.name) > 0;
    if (is_named && !step.call) {
      throw ValueError("/result", fmt::format(R"(step "{}" calls no client, so it has no result)", step.name));
    }
    if (step.call && (is_named || steps.empty())) {
      owners.push_back(fmt::format("result.{}", api_calls.of(*step.call)));
    }
  }
  return owners;
}

}  // namespace

std::vector<std::string> ReadingContext::step_names() const {
  std::vector<std::string> names;
  std::ranges::transform(steps, std::back_inserter(names), &NamedStep::name);
  return names;
}

FieldScope ReadingContext::scoped(FieldScope scope) const {
  scope.check_name = [this](const Field& field, std::string_view name, bool is_glob) {
    if (field.names == NameKind::step) {
      require_match(name, is_glob, "step", step_names());
    } else if (field.names == NameKind::client) {
      require_match(name, is_glob, "client", client_names_in(*this));
    } else if (check_name) {
      check_name(field, name, is_glob);
    }
  };
  return scope;
}

Pattern ReadingContext::pattern(const Json& object, const std::string& key, const FieldScope& scope) {
  Pattern read = within("/" + key, [&] { return Pattern(member(object, key), scope); });
  needs_raw = needs_raw || read.needs_raw();
  return read;
}

FieldPath ReadingContext::path(std::string_view written, const FieldScope& scope) {
  FieldPath read(written, scope);
  needs_raw = needs_raw || read.is_raw();
  return read;
}

Selector::Selector(const Json& source, ReadingContext& context, FieldScope* fields) : each_(text(source, "each")) {
  read_subject(source, context);
  FieldScope scope = context.scoped(record_scope_);
  if (!each_.empty()) {
    scope = scope.of_items(within("/each", [&] { return FieldPath(each_, scope); }).field(), true);
    description_ = fmt::format("{} of {}", each_, description_);
  }
  where_ = context.pattern(source, "where", scope);
  description_ += where_.empty() ? "" : " where " + where_.in_words();
  read_window(source, context);
  if (fields != nullptr) {
    *fields = std::move(scope);
  }
}

void Selector::read_subject(const Json& source, const ReadingContext& context) {
  const auto kinds = {"wire", "result", "delivered", "event"};
  if (std::ranges::count_if(kinds, [&](const char* key) { return has(source, key); }) != 1) {
    throw ValueError("", R"(this needs exactly one of "wire", "result", "delivered" and "event")");
  }
  const char* named_field = "op";
  if (has(source, "wire")) {
    names_ = names_at(source, "wire", "operation", wire::operation_names());
    if (context.is_bulk && (names_.empty() || std::ranges::any_of(names_, is_among("send receive ack commit")))) {
      throw ValueError("/wire", "a scenario with bulk calls does not keep its sends, receives, acks and commits");
    }
    constexpr std::string_view of_consumers =
        "receive ack change_invisible send_back dead_letter commit query_offset lock unlock sync_lite assignment "
        "members";
    if (!names_.empty() && std::ranges::all_of(names_, is_among(of_consumers))) {
      why_impossible_ = lacking_client(context, "consumer", is_consumer);
    }
    record_scope_ = exchange_scope(names_);
    description_ = names_.empty() ? "requests" : join(names_, " or ") + " requests";
  } else if (has(source, "result")) {
    event_ = EventKind::result;
    named_field = "step";
    names_ = names_at(source, "result", "step", context.step_names());
    record_scope_ = event_scope(result_owners(names_, context));
    description_ = names_.empty() ? "results" : fmt::format("results of step \"{}\"", join(names_, " or "));
  } else if (has(source, "delivered")) {
    event_ = EventKind::delivered;
    named_field = "client";
    names_ = names_at(source, "delivered", "client", client_names_in(context));
    why_impossible_ = lacking_client(context, "consumer", is_consumer);
    if (!names_.empty() &&
        std::ranges::none_of(names_, [&](auto& name) { return is_consumer(context.clients.at(name)); })) {
      why_impossible_ = "a producer gets no deliveries";
    }
    record_scope_ = event_scope({"delivered"});
    description_ = "deliveries to " + (names_.empty() ? "the application" : join(names_, " or "));
  } else {
    event_ = event_kinds.find(text(source, "event"));
    if (event_ == EventKind::processed) {
      why_impossible_ = lacking_client(context, "push consumer", has_listener);
    } else if (event_ == EventKind::execute || event_ == EventKind::check) {
      why_impossible_ = lacking_client(context, "producer", [](ClientKind kind) { return !is_consumer(kind); });
    }
    record_scope_ =
        event_scope(event_ == EventKind::result ? result_owners({}, context) : std::vector{text(source, "event")});
    description_ = text(source, "event") + " events";
  }
  if (event_) {
    subject_["event"] = event_kinds.of(*event_);
  }
  if (!names_.empty()) {
    subject_[named_field] = names_.front();
  }
}

void Selector::read_window(const Json& source, ReadingContext& context) {
  const std::vector<std::string> steps = context.step_names();
  for (const auto& [key, anchor] : {std::pair("after", &after_), {"before", &before_}}) {
    const Json& written = member(source, key);
    within(fmt::format("/{}", key), [&, key = key, anchor = anchor] {
      if (written.is_object()) {
        *anchor = std::make_shared<const Selector>(written, context);
        description_ += fmt::format(" {} the first of the {}", key, (*anchor)->description());
      } else if (written.is_string()) {
        require_among(as_text(written), "step", steps);
        auto step = std::make_shared<Selector>();
        step->event_ = EventKind::step;
        step->names_ = {std::string(as_text(written))};
        *anchor = std::move(step);
        description_ += fmt::format(" {} step \"{}\"", key, as_text(written));
      }
    });
  }
  const auto place_of = [&](const char* key) { return std::ranges::find(steps, text(source, key)); };
  if (place_of("after") != steps.end() && place_of("before") <= place_of("after")) {
    throw ValueError("/before", fmt::format(R"(nothing is after the start of step "{}" and before the start of "{}")",
                                            text(source, "after"), text(source, "before")));
  }
  if (is_wire() && !steps.empty() && place_of("before") == steps.begin()) {
    throw ValueError("/before", "no request comes before the start of the first step");
  }
}

}  // namespace rmqconform
