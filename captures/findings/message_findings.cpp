// The findings that the message account makes.
#include "captures/findings/detector.hpp"

namespace rmqconform::captures {
namespace {

class MessageFindings final : public Detector {
 public:
  using Test = bool (*)(const account::Finding&);
  explicit MessageFindings(Test wanted) : wanted_(wanted) {}

  std::vector<Finding> findings(const Context& context) const override {
    std::vector<Finding> all;
    for (const account::Finding& found : context.messages.findings) {
      // A group seems to have started late if the capture lacks its first pulls.
      if (wanted_(found) && !(context.has_gaps && found.cause == "new-group")) {
        all.push_back({.from_ms = found.from_ms,
                       .to_ms = found.to_ms,
                       .count = found.count,
                       .node = found.node,
                       .broker = found.broker,
                       .topic = found.topic,
                       .group = found.group,
                       .queue = found.queue,
                       .text = context.name(found.text),
                       .message_id = found.message_ids.empty() ? "" : found.message_ids.front()});
      }
    }
    return all;
  }

 private:
  Test wanted_;
};

bool is_loss(const account::Finding& found) {
  return found.total == "skipped" || found.total == "never_stored";
}

}  // namespace

std::unique_ptr<Detector> find_proven_loss() {
  return std::make_unique<MessageFindings>([](const account::Finding& one) { return is_loss(one) && one.proven; });
}

std::unique_ptr<Detector> find_possible_loss() {
  return std::make_unique<MessageFindings>([](const account::Finding& one) { return is_loss(one) && !one.proven; });
}

std::unique_ptr<Detector> find_dead_letters() {
  return std::make_unique<MessageFindings>([](const account::Finding& one) { return one.total == "dead_lettered"; });
}

std::unique_ptr<Detector> find_duplicates() {
  return std::make_unique<MessageFindings>([](const account::Finding& one) { return one.total == "stored_twice"; });
}

}  // namespace rmqconform::captures
