#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "fakes/model/model.hpp"

namespace rmqconform::proxy {

// A delivery, with the broker that made it.
struct PoppedMessage {
  model::Broker* broker = nullptr;
  model::AckRequest target;

  // Makes the message visible again after that long, if the broker still lets us.
  void give_back(int64_t invisible_ms, bool suspend = false) const;
};

// The messages that one push consumer holds. The proxy keeps each invisible for up to three hours, while the client
// goes on naming it by its first handle.
class Renewals {
 public:
  explicit Renewals(model::Model& model) : model_(model) {}
  ~Renewals() { clear(); }
  Renewals(const Renewals&) = delete;
  Renewals& operator=(const Renewals&) = delete;

  void add(std::string first_handle, std::string message_id, PoppedMessage popped, int32_t reconsume_times);
  // Stops renewing, and returns the current handle.
  std::optional<model::ReceiptHandle> take(std::string_view first_handle, std::string_view message_id);
  size_t size() const { return held_.size(); }
  // For a client that has gone: others get its messages in a second.
  void give_back_all();
  void clear();

 private:
  struct Held {
    std::string message_id;
    PoppedMessage popped;
    int32_t reconsume_times = 0;
    int64_t since_ms = 0;
    size_t renewals = 0;
    Timeline::Timer timer;
  };
  using Entry = model::ByName<Held>::value_type;
  void schedule(Entry& entry);
  bool renew(Held& held);

  model::Model& model_;
  model::ByName<Held> held_;
};

}  // namespace rmqconform::proxy
