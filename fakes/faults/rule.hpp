#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "fakes/journal/exchange.hpp"
#include "fakes/journal/pattern.hpp"

namespace rmqconform::faults {

struct StatusCodes {
  int32_t remoting = 0;
  int32_t grpc = 0;
};
constexpr StatusCodes ok_status{.remoting = 0, .grpc = 20000};

struct MessageEdit {
  Pattern where;
  Json changes;
};

// A rule's `do`; docs/reference/cluster.md says what each means.
struct Actions {
  std::optional<StatusCodes> status;
  std::optional<std::string> remark;
  std::vector<StatusCodes> entries;
  bool store = false;
  std::optional<int64_t> delay_ms;
  bool hold = false;
  bool drop = false;
  bool close = false;
  bool reset = false;
  bool black_hole = false;
  bool corrupt = false;
  std::optional<size_t> split;
  std::optional<size_t> cut;
  std::optional<int> grpc_status;
  std::optional<uint32_t> rst_stream;
  std::optional<uint32_t> goaway;
  Json edit_request;
  Json edit_reply;
  std::optional<MessageEdit> edit_messages;
  Json push;
  Json commands;
  int64_t repeat = 0;

  bool waits() const { return hold || delay_ms; }
  // With `status`, `close` comes after the reply.
  bool withholds_reply() const { return drop || reset || black_hole || rst_stream || (close && !status); }
  bool reaches_back_end() const { return store || !(withholds_reply() || grpc_status || (status && entries.empty())); }
  bool rewrites_reply() const { return status || remark || !entries.empty() || !edit_reply.is_null() || edit_messages; }
};

enum class Side : uint8_t { fault, mutant };
// When a rule is matched: as the request comes, or once there is a reply to look at.
enum class MatchPoint : uint8_t { request, reply };

struct Rule {
  // Throws ValueError. The id stays empty if `source` has none.
  Rule(Json rule_source, Side rule_side);

  // Whether the exchange's protocol and direction have all of the rule's actions.
  bool can_act_on(const Exchange& exchange) const;

  Json source;
  Side side;
  MatchPoint match_point = MatchPoint::request;
  std::string id;
  std::vector<std::string_view> operations;  // From wire::operation_names(), each once.
  bool on_everything = false;
  bool is_permanent = false;  // Only a command that names its id ends it. Every mutant is.
  Pattern where;
  Actions actions;
};

}  // namespace rmqconform::faults
