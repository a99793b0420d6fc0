#include "harness/runner/upstream_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <iostream>
#include <map>
#include <set>

#include "base/text.hpp"
#include "fakes/upstream/admin.hpp"

namespace rmqconform {
namespace {

using Renames = std::map<std::string, std::string, std::greater<>>;  // So that a name comes before its beginnings.

// The part that a user chose: "Billing" of "%RETRY%Billing_Orders", and "Orders" of "tenant%Orders".
std::string chosen_part(std::string_view name) {
  const std::string_view last = name.substr(name.rfind('%') + 1);
  return std::string(name.starts_with("%RETRY%") ? last.substr(0, last.find_first_of("_+")) : last);
}

void add_name(Renames& renames, std::string_view name, const std::string& prefix) {
  if (const std::string part = chosen_part(name); !part.empty()) {
    renames.emplace(part, prefix + part);
  }
}

// Every topic and group that `value` acts on. Those that a pattern only looks at do not count.
void find_names(const Json& value, const std::string& prefix, Renames& renames) {
  if (value.is_array()) {
    for (const Json& item : value.get_array()) {
      find_names(item, prefix, renames);
    }
  }
  if (!value.is_object()) {
    return;
  }
  for (const auto& [key, inner] : value.get_object()) {
    if (key == "topics" || key == "groups") {
      for (const auto& entry : members(value, key)) {
        add_name(renames, entry.key(), prefix);
      }
    } else if (key == "topic" || key == "delete_topic" || key == "group" || key == "lite_parent") {
      for (const Json& item : as_list(inner)) {
        add_name(renames, as_text(item, text(item, "name")), prefix);
      }
    }
    if (key != "where" && key != "checks" && key != "properties") {
      find_names(inner, prefix, renames);
    }
  }
}

std::string renamed_text(std::string_view source, const Renames& renames) {
  const auto is_in_word = [&](size_t index) {
    return index < source.size() && std::isalnum(static_cast<unsigned char>(source[index])) != 0;
  };
  std::string renamed;
  for (size_t index = 0; index < source.size();) {
    const auto starts_here = [&](const auto& rename) {
      return source.substr(index).starts_with(rename.first) && !is_in_word(index + rename.first.size());
    };
    const auto found = index > 0 && is_in_word(index - 1) ? renames.end() : std::ranges::find_if(renames, starts_here);
    renamed += found != renames.end() ? std::string_view(found->second) : source.substr(index, 1);
    index += found != renames.end() ? found->first.size() : 1;
  }
  return renamed;
}

// Whether the value at this key, which may be a dotted path, holds the name of a topic, a group or a node.
bool holds_names(std::string_view key, std::string_view parent) {
  const auto is_among = [](std::string_view word, std::string_view list) {
    return std::ranges::count(split(list, ' '), word) > 0;
  };
  if (parent == "properties" || key.find("properties.") != std::string_view::npos) {
    return key.ends_with("RETRY_TOPIC") || key.ends_with("REAL_TOPIC") || key.ends_with("PGROUP");
  }
  const std::string_view field = key.substr(key.rfind('.') + 1);
  const bool is_raw =
      key.starts_with("request") || key.starts_with("reply") || parent == "remoting" || parent == "grpc";
  if (is_raw) {
    const std::string lowered = lower(key);
    const auto mentions = [&](std::string_view word) { return lowered.find(word) != std::string::npos; };
    return !mentions("lite") && !mentions("message_group") &&
           (mentions("topic") || mentions("group") || mentions("broker") || is_among(field, "a b n bname"));
  }
  return (field == "name" && is_among(parent, "topic delete_topic group broker")) ||
         is_among(field, "topic topics original_topic group producers lite_parent broker brokers node error remark");
}

// `is_name` says whether `value`, the value of `key`, holds such a name. A pattern's operators pass that on.
Json renamed(const Json& value, const Renames& renames, std::string_view key = {}, bool is_name = false) {
  if (value.is_array()) {
    JsonArray list;
    for (const Json& item : value.get_array()) {
      list.push_back(renamed(item, renames, key, is_name));
    }
    return list;
  }
  if (value.is_object()) {
    JsonObject object;
    const bool keys_are_names = key == "topics" || key == "groups" || key == "brokers";
    for (const auto& [inner_key, inner] : value.get_object()) {
      if (key != "properties" &&
          (inner_key == "not" || inner_key == "like" || inner_key == "all" || inner_key == "is" ||
           inner_key == "size") &&
          is_name) {
        object[inner_key] = renamed(inner, renames, inner_key, true);
      } else {
        object[keys_are_names ? renamed_text(inner_key, renames) : std::string(inner_key)] =
            renamed(inner, renames, keys_are_names ? "" : inner_key,
                    !keys_are_names && key != "fields" && holds_names(inner_key, key));
      }
    }
    return object;
  }
  return value.is_string() && is_name ? Json(renamed_text(as_text(value), renames)) : value;
}

// Such an edit could aim a request at a topic or group that is not ours.
void refuse_edits_of_names(const Json& rule) {
  for (const char* protocol : {"remoting", "grpc"}) {
    for (const auto& edit : members(member(member(rule, "do"), "edit_request"), protocol)) {
      const std::string path = lower(edit.key());
      const auto mentions = [&](std::string_view word) { return path.find(word) != std::string::npos; };
      if ((mentions("topic") && !path.ends_with("lite_topic")) ||
          (mentions("group") && !path.ends_with("message_group")) || path == "code" || path == "fields.a" ||
          path == "fields.b") {
        throw NeedsFake("", "it edits a request's code, topic or group, which is not safe on a real cluster");
      }
    }
  }
}

void require_possible(const Scenario& scenario) {
  constexpr int64_t shortest_invisibility_ms = 10'000;
  constexpr int64_t longest_real_wait_ms = 90'000;
  check_description_for_upstream(member(scenario.source, "cluster"));
  for (const Json& rule : items(scenario.source, "faults")) {
    check_command_for_upstream("fault", rule);
    refuse_edits_of_names(rule);
  }
  for (const Step* step : flattened(scenario.steps)) {
    const auto* run = step->get<RunCommands>();
    for (const auto& [name, arguments] : run != nullptr ? run->commands : RunCommands().commands) {
      if (name != "advance" || integer(arguments, "ms") > longest_real_wait_ms) {
        check_command_for_upstream(name, arguments);
      }
      refuse_edits_of_names(arguments);
    }
    if (integer(member(step->source, "receive"), "invisible_ms", INT64_MAX) < shortest_invisibility_ms) {
      throw NeedsFake("", "a real proxy makes no message invisible for less than 10 s");
    }
  }
}

}  // namespace

struct UpstreamNames::Real : upstream::Survey {};

UpstreamNames::UpstreamNames(const Upstream& upstream)
    : real_(std::make_unique<Real>(Real{upstream::survey(upstream.nameserver, upstream.proxy, upstream.allow_remote)})),
      mark_(upstream::random_mark()) {}

UpstreamNames::~UpstreamNames() {
  try {
    upstream::delete_marked(*real_, mark_);
  } catch (const std::exception& error) {
    std::cerr << printable(fmt::format("rmqconform: topics and groups named {}* may be left: {}", mark_, error.what()))
              << '\n';
  }
}

Scenario UpstreamNames::adapt(const Scenario& scenario, const Mutant* mutant) {
  require_possible(scenario);
  if (mutant != nullptr) {
    refuse_edits_of_names(mutant->rule);
  }
  JsonObject source = scenario.source.as_object();
  // As they were read, with the default topic and group spelt out.
  JsonArray& steps = source["steps"].emplace_array();
  std::ranges::transform(scenario.steps, std::back_inserter(steps), &Step::source);
  JsonObject cluster = members(scenario.source, "cluster");
  const Json& brokers = cluster.emplace("brokers", JsonObject{{"broker-a", JsonObject()}}).first->value();
  source["cluster"] = cluster;

  Renames renames;
  find_names(source, fmt::format("{}n{}-", mark_, ++adapted_), renames);
  const std::vector<upstream::RealBroker> masters = real_->masters();
  if (brokers.as_object().size() > masters.size()) {
    throw NeedsFake("", fmt::format("it needs {} brokers, and the real cluster has {}", brokers.as_object().size(),
                                    masters.size()));
  }
  // Clients sort queues by their broker's name, so the new names keep the order of the old.
  std::set<std::string> names;
  for (const auto& broker : brokers.as_object()) {
    names.emplace(broker.key());
  }
  auto master = masters.begin();
  for (const std::string& name : names) {
    renames.emplace(name, master++->name);
  }
  return {scenario.id, renamed(source, renames)};
}

}  // namespace rmqconform
