#pragma once

#include <map>
#include <set>
#include <string>

#include "harness/checks/selector.hpp"

namespace rmqconform {

// The topics, groups, nodes, rules and message contents that can occur in a run. A pattern that names any other can
// never match.
class KnownNames {
 public:
  explicit KnownNames(const Json& scenario);

  // For a program, whose names only its traffic shows.
  void learn_from(const Json& exchange);
  // Throws ValueError.
  void check(const Field& field, std::string_view name, bool is_glob) const;
  // Every key that the steps, the rules and the cluster use.
  const std::set<std::string>& keys() const { return keys_; }

 private:
  void collect(const Json& value, std::string_view key, std::string_view parent);
  void add_edited(const Json& value);
  void add_nodes(const Json& cluster);
  void add_derived_names();

  // By kind, or for a message's content by the field's name. {n} has become *.
  std::map<std::string, std::set<std::string>, std::less<>> names_;
  std::set<std::string> keys_;
  std::set<std::string> edited_;  // An edit can put any of its text anywhere.
  bool knows_content_ = true;
  bool cuts_bodies_ = false;
};

}  // namespace rmqconform
