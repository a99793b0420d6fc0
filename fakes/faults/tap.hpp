#pragma once

#include <functional>
#include <map>
#include <memory>

#include "base/timeline.hpp"
#include "fakes/faults/pauses.hpp"
#include "fakes/faults/rule_book.hpp"
#include "fakes/journal/journal.hpp"
#include "fakes/wire/back_end.hpp"
#include "fakes/wire/link.hpp"

namespace rmqconform::faults {

class Session;

// Stands between the transport and the back end:
//   link <-> mutants <-> journal <-> fault rules <-> back end
// It must outlive its links, and is used on the cluster's thread only.
class Tap {
 public:
  Tap(Journal& cluster_journal, Timeline& cluster_timeline, wire::BackEnd& cluster_back_end,
      std::function<int64_t()> clock_us, uint64_t seed);

  std::shared_ptr<wire::FrameObserver> accept_remoting(const wire::Node& node, std::shared_ptr<wire::Link> link);
  std::shared_ptr<wire::CallObserver> accept_grpc(const wire::Node& node, std::shared_ptr<wire::Link> link,
                                                  std::shared_ptr<wire::Streams> streams);

  // Both act on a node's open connections.
  void close(std::string_view node);
  void silence(std::string_view node);
  // So that their clients connect again.
  void close_silenced();

  void note(JsonObject event);
  void note_internal_error(std::string_view message);

  Journal& journal;
  Timeline& timeline;
  wire::BackEnd& back_end;
  const std::function<int64_t()> now_us;
  // The cluster sets it, for the commands of rules.
  std::function<void(std::string_view name, const Json& arguments)> run_command;
  RuleBook rules;
  Pauses pauses;

 private:
  friend class Session;
  std::vector<std::shared_ptr<Session>> sessions_where(const std::function<bool(const Session&)>& wanted) const;

  std::map<uint64_t, std::shared_ptr<Session>> sessions_;  // Until they end.
  uint64_t connections_ = 0;
};

}  // namespace rmqconform::faults
