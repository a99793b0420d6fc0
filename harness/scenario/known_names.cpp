#include "harness/scenario/known_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace rmqconform {
namespace {

bool is_among(std::string_view name, std::string_view list) {
  return std::ranges::count(split(list, ' '), name) > 0;
}

// The kind of name that a value at this key introduces; empty for none.
std::string_view kind_at(std::string_view key, std::string_view parent) {
  if (parent == "properties") {
    return "property value";
  }
  if (key == "name" && is_among(parent, "topic delete_topic group")) {
    return parent == "group" ? "group" : "topic";
  }
  if (key == "lite_parent") {
    return "topic";
  }
  if (key == "id" && is_among(parent, "faults fault")) {
    return "rule";
  }
  return is_among(key, "topic group namespace body tag keys lite_topic message_group") ? key : "";
}

std::string_view kind_of(const Field& field) {
  if (field.name == "status_code") {
    return field.name;
  }
  switch (field.names) {
    case NameKind::topic:
      return "topic";
    case NameKind::group:
      return "group";
    case NameKind::node:
      return "node";
    case NameKind::broker:
      return "broker";
    case NameKind::rule:
      return "rule";
    case NameKind::content:
      if (field.name == "lite_topics") {
        return "lite_topic";
      }
      return is_among(field.name, "body tag keys lite_topic message_group") ? std::string_view(field.name) : "";
    default:
      return {};
  }
}

// Only * is special in `known`.
bool stands_for(const std::string& known, std::string_view name) {
  return known == name ||
         (known.find('*') != std::string::npos && glob_matches(boost::replace_all_copy(known, "[", "\\["), name));
}

// The part of a glob before its first special character.
std::string_view fixed_start(std::string_view glob) {
  return glob.substr(0, glob.find_first_of("*?[\\"));
}

}  // namespace

KnownNames::KnownNames(const Json& scenario) {
  for (const char* part : {"cluster", "faults", "steps"}) {
    collect(member(scenario, part), part, "");
  }
  for (const Json& mutant : items(scenario, "mutants")) {
    collect(member(mutant, "do"), "do", "");
  }
  add_nodes(member(scenario, "cluster"));
  names_["topic"].insert(members(member(scenario, "cluster"), "topics").empty() ? "Orders" : "TBW102");
  names_["group"].insert(members(member(scenario, "cluster"), "groups").empty() ? "Consumers" : "Producers");
  add_derived_names();
}

void KnownNames::collect(const Json& value, std::string_view key, std::string_view parent) {
  if (parent != "properties" && is_among(key, "where until wait ack reply change_invisible") && value.is_object()) {
    return;
  }
  if (is_among(key, "edit_request edit_reply")) {
    add_edited(value);
  }
  if (value.is_number() && is_among(key, "status entries remoting grpc code status.code")) {
    names_["status_code"].insert(compact(value));
  }
  cuts_bodies_ = cuts_bodies_ || key == "cut" || key == "body_size";
  if (key == "body_base64") {
    names_["body"].insert(from_base64(as_text(value)).value_or(""));
  } else if (const std::string_view kind = kind_at(key, parent); value.is_string() && !kind.empty()) {
    names_[std::string(kind)].insert(boost::replace_all_copy(std::string(as_text(value)), "{n}", "*"));
  }
  for (const Json& item : value.is_array() ? value.get_array() : JsonArray()) {
    collect(item, key, parent);
  }
  if (!value.is_object()) {
    return;
  }
  if (key == "faults" || key == "fault") {
    std::set<std::string>& rules = names_["numbered rule"];
    rules.insert(fmt::format("fault-{}", rules.size() + 1));
  }
  for (const auto& [name, inner] : value.get_object()) {
    keys_.emplace(name);
    if (key == "topics" || key == "groups") {
      names_[key == "topics" ? "topic" : "group"].emplace(name);
    }
    collect(inner, name, key);
  }
}

void KnownNames::add_edited(const Json& value) {
  if (value.is_number()) {
    names_["status_code"].insert(compact(value));
  } else if (value.is_string()) {
    edited_.insert({std::string(as_text(value)), from_base64(as_text(value)).value_or("")});
  }
  for (const Json& item : value.is_array() ? value.get_array() : JsonArray()) {
    add_edited(item);
  }
  for (const auto& [key, inner] : value.is_object() ? value.get_object() : JsonObject()) {
    edited_.emplace(key);
    add_edited(inner);
  }
}

void KnownNames::add_nodes(const Json& cluster) {
  std::set<std::string>& nodes = names_["node"];
  for (const auto& [role, count] : {std::pair("nameserver", "nameservers"), {"proxy", "proxies"}}) {
    for (int64_t number = 1; number <= integer(cluster, count, 1); ++number) {
      nodes.insert(number == 1 ? role : fmt::format("{}-{}", role, number));
    }
  }
  for (const auto& broker : has(cluster, "brokers") ? members(cluster, "brokers") : JsonObject{{"broker-a", nullptr}}) {
    names_["broker"].emplace(broker.key());
    nodes.emplace(broker.key());
    for (int64_t slave = 1; slave <= integer(broker.value(), "slaves"); ++slave) {
      nodes.insert(fmt::format("{}-s{}", std::string_view(broker.key()), slave));
    }
  }
}

void KnownNames::add_derived_names() {
  std::set<std::string>& topics = names_["topic"];
  std::set<std::string>& groups = names_["group"];
  groups.insert("Producers");
  for (std::set<std::string>* names : {&topics, &groups}) {
    for (const std::string& name : std::set(*names)) {
      // A faulty client may add its namespace twice.
      std::ranges::for_each(names_["namespace"], [&](const std::string& space) { names->insert(space + "%*" + name); });
    }
  }
  for (const std::string& group : groups) {
    topics.insert({"%RETRY%" + group, "%RETRY%" + group + "_*", "%RETRY%" + group + "+*", "%DLQ%" + group});
  }
  topics.insert({"TBW102", "RMQ_SYS_*", "rmq_sys_*", "*_REPLY_TOPIC", "SCHEDULE_TOPIC_XXXX", "%LMQ%*"});
  groups.insert({"CLIENT_INNER_PRODUCER", "_INNER_TRACE_PRODUCER*", "DEFAULT_PRODUCER", "DEFAULT_CONSUMER"});
  for (const std::string& body : std::set(names_["body"])) {
    names_["body"].insert("re: " + body);
  }
  // A message with no body gets one from its step: "send.1.1".
  names_["body"].insert({"*.*.*", "re: *.*.*"});
  // A rule that the harness adds for a lite consumer's start takes a number too.
  const bool numbers_shift = keys_.contains("lite_parent") || keys_.contains("repeat");
  names_["rule"].merge(numbers_shift && keys_.contains("fault") ? std::set<std::string>{"fault-*"}
                                                                : names_["numbered rule"]);
  names_["rule"].insert("until-started");
  if (keys_.contains("message_groups")) {
    names_["message_group"].insert("g*");
  }
}

void KnownNames::learn_from(const Json& exchange) {
  knows_content_ = false;
  for (const char* kind : {"topic", "group", "node", "broker"}) {
    names_[kind].insert(text(exchange, kind));
    for (const char* list : {"messages", "queues", "subscriptions", "consumers", "consumers.subscriptions"}) {
      for (const Json* name : values_at(exchange, fmt::format("{}.{}", list, kind))) {
        names_[kind].emplace(as_text(*name));
      }
    }
  }
  std::ranges::for_each(items(exchange, "faults"), [&](const Json& id) { names_["rule"].emplace(as_text(id)); });
}

void KnownNames::check(const Field& field, std::string_view name, bool is_glob) const {
  const std::string_view kind = kind_of(field);
  const auto is_in_edit = [&](const std::string& edited) {
    constexpr size_t shortest_part = 4;
    return is_glob ? glob_matches(name, edited)
                   : edited == name || (name.size() >= shortest_part && edited.find(name) != std::string::npos);
  };
  // What a client may write for a value that it lacks.
  if (kind.empty() || (field.names == NameKind::content && !knows_content_) ||
      (!is_glob && (name.empty() || is_among(name, "null undefined None <nil>"))) ||
      std::ranges::any_of(edited_, is_in_edit)) {
    return;
  }
  const auto found = names_.find(kind);
  if (kind == "status_code" && (found == names_.end() || !found->second.contains(std::string(name)))) {
    throw ValueError("", fmt::format(R"(no status has the code {}; correct it, or match "status" by its name)", name));
  }
  const std::set<std::string> known = found == names_.end() ? std::set<std::string>() : found->second;
  const std::string_view unpadded =
      kind == "body" && cuts_bodies_ ? name.substr(0, name.find_last_not_of('.') + 1) : name;
  const auto fits = [&](const std::string& one) {
    if (is_glob) {
      const bool may_overlap =
          one.find('*') != std::string::npos && !fixed_start(one).empty() &&
          (fixed_start(name).starts_with(fixed_start(one)) || fixed_start(one).starts_with(fixed_start(name)));
      return glob_matches(name, one) || may_overlap || (kind == "body" && cuts_bodies_);
    }
    return stands_for(one, unpadded) || stands_for(one, name) ||
           (kind == "body" && cuts_bodies_ && one.starts_with(unpadded));
  };
  if (!(is_glob && name == "*") && std::ranges::none_of(known, fits)) {
    std::vector<std::string> shown;
    std::ranges::copy_if(known, std::back_inserter(shown), [](const std::string& one) {
      return !one.empty() && one != "SCHEDULE_TOPIC_XXXX" && one.find_first_of("*%") == std::string::npos &&
             !one.starts_with("re: ");
    });
    const bool looks_like_glob = !is_glob && name.find_first_of("*?") != std::string_view::npos;
    throw ValueError("", looks_like_glob
                             ? fmt::format(R"(a star is plain text here; write {{"like": {}}})", compact(Json(name)))
                             : "nothing in this scenario has this name: " + unknown_name(kind, name, shown));
  }
}

}  // namespace rmqconform
