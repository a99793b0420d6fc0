#include "harness/control/message_pages.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace rmqconform::control {

Response message_page(Cluster& cluster, const Json& arguments) {
  constexpr int64_t usual_limit = 1000;
  constexpr int64_t largest_limit = 10'000;
  check_command("messages", arguments);
  const int64_t limit = integer(arguments, "limit", usual_limit);
  if (limit > largest_limit) {
    throw ValueError("/limit", fmt::format(R"("limit" can be at most {}; read on with "after")", largest_limit));
  }
  MessageQuery query = MessageQuery::from(arguments);
  query.limit = static_cast<size_t>(limit) + 1;
  std::vector<StoredMessage> found = cluster.find_messages(query);
  std::string next_page;
  if (std::ssize(found) > limit) {
    found.pop_back();
    next_page = found.back().position();
  }
  Response response =
      array_response([found = std::move(found), whole = flag(arguments, "whole_body"), next = size_t{0}]() mutable {
        return next < found.size() ? std::optional<Json>(found[next++].describe(whole)) : std::nullopt;
      });
  if (!next_page.empty()) {
    response.headers.emplace_back("X-Next-After", printable(next_page));
  }
  return response;
}

}  // namespace rmqconform::control
