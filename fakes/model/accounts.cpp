#include "fakes/model/accounts.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "base/text.hpp"

namespace rmqconform::model {
namespace {

bool rule_matches(const AccessRule& rule, std::string_view resource, std::string_view action, const std::string& ip) {
  const std::string_view stem = std::string_view(rule.resource).substr(0, rule.resource.find('*'));
  return (rule.resource.ends_with('*') ? resource.starts_with(stem) : resource == rule.resource) &&
         std::ranges::any_of(rule.actions, [&](const std::string& own) { return own == action || own == "All"; }) &&
         (rule.source_ips.empty() || std::ranges::any_of(rule.source_ips, [&](const std::string& pattern) {
            return address_matches(pattern, ip);
          }));
}

}  // namespace

bool address_matches(std::string_view pattern, const std::string& ip) {
  const size_t slash = pattern.find('/');
  if (slash == std::string_view::npos) {
    return glob_matches(pattern, ip);
  }
  const int family = ip.find(':') == std::string::npos ? AF_INET : AF_INET6;
  std::array<uint8_t, sizeof(in6_addr)> block{};
  std::array<uint8_t, sizeof(in6_addr)> own{};
  const auto bits =
      static_cast<size_t>(std::clamp<int64_t>(to_integer(pattern.substr(slash + 1)).value_or(128), 0, 128));
  bool same = inet_pton(family, std::string(pattern.substr(0, slash)).c_str(), block.data()) == 1 &&
              inet_pton(family, ip.c_str(), own.data()) == 1;
  for (size_t bit = 0; bit < bits; ++bit) {
    same = same && ((block.at(bit / 8) ^ own.at(bit / 8)) & (0x80U >> (bit % 8))) == 0;
  }
  return same;
}

std::string Account::refusal(std::string_view access_key, std::string_view resource, std::string_view action,
                             const std::string& source_ip) const {
  if (is_super) {
    return {};
  }
  // The most exact rule wins.
  const auto rank = [](const AccessRule& rule) {
    return std::tuple(!rule.is_default, !rule.resource.ends_with('*'), rule.resource.size());
  };
  const AccessRule* best = nullptr;
  for (const AccessRule& rule : rules) {
    if (rule_matches(rule, resource, action, source_ip) && (best == nullptr || rank(rule) > rank(*best))) {
      best = &rule;
    }
  }
  if (best != nullptr && best->allows) {
    return {};
  }
  return fmt::format("User:{} has no permission to access {} from {}, {}.", access_key, resource, source_ip,
                     best == nullptr ? "no matched policies" : "the decision is deny");
}

std::vector<std::string> resources_named(std::string_view topic, std::string_view group) {
  std::vector<std::string> resources;
  if (topic.starts_with(retry_prefix)) {
    group = group.empty() ? topic.substr(retry_prefix.size()) : group;
  } else if (!topic.empty()) {
    resources.push_back(fmt::format("Topic:{}", topic));
  }
  if (!group.empty()) {
    resources.push_back(fmt::format("Group:{}", group));
  }
  return resources;
}

}  // namespace rmqconform::model
