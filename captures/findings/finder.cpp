#include "captures/findings/finder.hpp"

namespace rmqconform::captures {

Observation Finder::add(const Exchange& exchange, Json& fields) {
  keep_first_name(*exchange.connection, fields);
  const Observation seen(exchange, fields);
  table_.add(seen);
  return seen;
}

void Finder::keep_first_name(const Connection& connection, Json& fields) {
  std::string& name = names_by_address_(connection.server.host, connection.server.port);
  if (name != connection.node && name.starts_with("unnamed")) {
    first_names_.emplace(connection.node, name);
  }
  name = connection.node;
  if (const auto first = first_names_.find(name); first != first_names_.end()) {
    for (const char* field : {"node", "broker"}) {
      if (as_text(member(fields, field)) == name) {
        fields.get_object()[field] = first->second;
      }
    }
  }
}

Finding Finder::redacted(Finding finding, Redactor& redactor) const {
  finding.node = redactor.node(names_of(finding.node).back());
  finding.broker = redactor.node(names_of(finding.broker).back());
  finding.topic = redactor.without_hosts(finding.topic);
  finding.group = redactor.without_hosts(finding.group);
  return finding;
}

std::string Finder::last_name(std::string_view first_name) const {
  for (const auto& [last, first] : first_names_) {
    if (first == first_name) {
      return last;
    }
  }
  return std::string(first_name);
}

std::vector<std::string> Finder::names_of(const std::string& last_name) const {
  const auto first = first_names_.find(last_name);
  return first == first_names_.end() ? std::vector{last_name} : std::vector{last_name, first->second};
}

std::vector<Finding> Finder::findings(const ReadSummary& read, const ReadOptions& options,
                                      const account::Report& messages, Redactor& redactor) const {
  const auto node_at = [&](const Address& server) -> std::string {
    const auto named = read.nodes.find(server.to_string());
    if (named == read.nodes.end()) {
      return "";
    }
    // With --client, a server that only others talk to would seem to be silent.
    const auto used = names_by_address_.find(std::tie(server.host, server.port));
    if (used == names_by_address_.end() && !options.client.empty()) {
      return "";
    }
    const std::string& name = used != names_by_address_.end() ? used->second : named->second;
    const auto first = first_names_.find(name);
    return first == first_names_.end() ? name : first->second;
  };
  const double start_ms = static_cast<double>(read.start_us) / 1000;
  const double end_ms = static_cast<double>(read.end_us) / 1000;
  std::vector<Finding> all = table_.findings({
      .start_ms = start_ms,
      .end_ms = end_ms,
      .has_all_clients = options.client.empty(),
      .has_gaps = read.has_gaps(),
      .messages = messages,
      .node = [&](std::string_view name) { return redactor.node(last_name(name)); },
      .name = [&](std::string_view name) { return redactor.without_hosts(std::string(name)); },
      .node_at = node_at,
  });
  for (Finding& finding : all) {
    finding.node = last_name(finding.node);
    finding.broker = last_name(finding.broker);
  }
  return all;
}

}  // namespace rmqconform::captures
