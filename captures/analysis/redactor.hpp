#pragma once

#include <random>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "base/json.hpp"
#include "captures/decoding/reader.hpp"

namespace rmqconform::captures {

// Takes what is private out of a capture's exchanges. Equal values get equal stand-ins and others never do. Stand-ins
// are counted, not hashed, since a hash of a phone number gives the number away.
class Redactor {
 public:
  // With `reveal` only credentials and the fields that nothing reads go.
  explicit Redactor(bool reveal) : reveal_(reveal) {}

  // A copy with only the fields that are known to be harmless or have a stand-in. `body` becomes a short label, which
  // padding with dots brings to `body_size`.
  JsonObject redact(const JsonObject& record);

  // The same without what messages hold and without routes, which no check reads. Its memory is bounded.
  Json redact_for_checks(const Json& exchange);

  bool reveals() const { return reveal_; }
  void learn(const StandIn& known);
  // Remembers the host in a client id or an address.
  void learn_host(std::string_view id_or_address);
  // Replaces the known hosts and any IPv4 address inside the names of topics, groups, tags and properties. It is a
  // second pass, as a name may be used before its host is known.
  void hide_hosts(Json& record);
  void hide_clients(ReadSummary& summary);
  std::string without_hosts(const std::string& name);

  std::string message_id(std::string_view id) { return numbered("id", id); }
  std::string client(std::string_view id);
  std::string host(std::string_view name);
  // A broker's name is its host's unless somebody chose another, so all are replaced.
  std::string node(std::string_view name);

 private:
  Json redact_value(std::string_view key, const Json& value, const JsonObject& record);
  size_t number_of(const std::string& kind, std::string_view value);
  std::string stand_in_for(const std::string& kind, const std::string& value);
  std::string numbered(const std::string& kind, std::string_view value);
  std::string label(char letter, std::string_view value, size_t size);
  std::string same_size(char letter, std::string_view value);

  bool reveal_;
  bool for_checks_ = false;
  std::string salt_ = std::to_string(std::random_device()()) + std::to_string(std::random_device()());
  std::unordered_map<std::string, std::unordered_map<std::string, size_t>> numbers_;
  std::unordered_set<std::string> hosts_;
  std::unordered_map<std::string, std::string> stand_ins_;
  std::unordered_map<std::string, std::string> hosts_of_addresses_;
  std::unordered_map<std::string, std::string> names_;  // What without_hosts() gave,
  size_t hosts_in_names_ = 0;                           // when it knew so many hosts.
};

}  // namespace rmqconform::captures
