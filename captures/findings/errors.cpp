// A burst of one error status, from one server and for one operation.
#include <fmt/format.h>

#include <algorithm>

#include "base/counted.hpp"
#include "captures/findings/detector.hpp"

namespace rmqconform::captures {
namespace {

// Remembers a name for as long as it is the only one.
class OnlyName {
 public:
  void add(std::string_view name) {
    if (!name_ || *name_ != name) {
      name_ = name_ ? "" : name;
    }
  }
  std::string get() const { return name_.value_or(""); }

 private:
  std::optional<std::string> name_;
};

// A broker gives these until a consumer's first heartbeat has reached it.
bool passes_by_itself(std::string_view op, std::string_view status) {
  return op == "members" || status == "SUBSCRIPTION_NOT_EXIST" || status == "SUBSCRIPTION_NOT_LATEST";
}

class ErrorDetector final : public Detector {
 public:
  void add(const Observation& seen) override {
    if (!seen.from_client) {
      return;
    }
    requests_(seen.node, seen.op).merge({1, seen.start_ms, seen.start_ms});
    if (!seen.error.empty()) {
      Errors& errors = errors_(seen.node, seen.op, seen.error);
      const double time_ms = seen.answered ? seen.end_ms : seen.start_ms;
      errors.times.add(time_ms, time_ms);
      errors.topic.add(seen.topic);
      errors.group.add(seen.op == "send" ? "" : seen.group);
      errors.is_whole_status = errors.is_whole_status && seen.error == seen.status;
    }
  }

  std::vector<Finding> findings(const Context& context) const override {
    constexpr int64_t fewest = 3;
    constexpr double shortest_gap_ms = 5000;
    constexpr double longest_passing_ms = 10'000;
    std::vector<Finding> all;
    for (const auto& [key, errors] : errors_) {
      const auto& [node, op, status] = key;
      // Errors of a rare operation are further apart.
      const auto requests = requests_.find(std::tie(node, op));
      const double pace_ms = requests == requests_.end()
                                 ? 0
                                 : requests->second.duration_ms() / static_cast<double>(requests->second.count);
      for (const Span& run :
           errors.times.bursts(std::max(shortest_gap_ms, 3 * pace_ms), context.end_ms - context.start_ms)) {
        const bool is_part_of_outage = (status == no_reply || status == "UNAVAILABLE") &&
                                       context.outage_ms(node, run.from_ms, run.to_ms + 1) > run.duration_ms() / 2;
        if (run.count < fewest || is_part_of_outage ||
            (passes_by_itself(op, status) && run.duration_ms() < longest_passing_ms)) {
          continue;
        }
        const std::string topic = errors.topic.get();
        all.push_back(
            {.from_ms = run.from_ms,
             .to_ms = run.to_ms,
             .count = run.count,
             .node = node,
             .topic = topic,
             .group = errors.group.get(),
             .text = fmt::format("{}{} got {} from {}", counted(run.count, op + " request"),
                                 topic.empty() ? "" : " for " + context.name(topic), status, context.node(node)),
             .ops = {op},
             .status = errors.is_whole_status ? status : ""});
      }
    }
    return all;
  }

 private:
  struct Errors {
    Spans times;
    OnlyName topic;
    OnlyName group;
    bool is_whole_status = true;  // As opposed to an entry's or the transport's.
  };

  KeyedTable<Span, std::string, std::string> requests_;
  KeyedTable<Errors, std::string, std::string, std::string> errors_;
};

}  // namespace

std::unique_ptr<Detector> find_errors() {
  return std::make_unique<ErrorDetector>();
}

}  // namespace rmqconform::captures
