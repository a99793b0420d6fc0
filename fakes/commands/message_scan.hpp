#pragma once

#include <vector>

#include "fakes/commands/message_query.hpp"
#include "fakes/model/model.hpp"

namespace rmqconform::commands {

// Answers a query in short steps. The store may change between two steps.
class MessageScan {
 public:
  // Throws ValueError if the query names a topic or a broker that the cluster lacks.
  MessageScan(model::Model& model, MessageQuery query);

  // Returns false once `found` is complete.
  bool step();

  std::vector<StoredMessage> found;

 private:
  model::Model& model_;
  MessageQuery query_;
  size_t broker_ = 0;
  int64_t last_read_;
  std::vector<int64_t> log_ends_;  // By broker. Later messages are left out, so that a busy producer cannot prolong it.
};

}  // namespace rmqconform::commands
