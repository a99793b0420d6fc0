#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "fakes/model/model.hpp"

namespace rmqconform::proxy {

// Where the half messages are that this proxy stored or asked about, since a gRPC client names only the transaction.
class OpenTransactions {
 public:
  struct Half {
    model::Broker* broker = nullptr;
    int64_t log_offset = 0;
    int64_t queue_offset = 0;
  };

  explicit OpenTransactions(Timeline& timeline) : timeline_(timeline) {}
  ~OpenTransactions() { clear(); }
  OpenTransactions(const OpenTransactions&) = delete;
  OpenTransactions& operator=(const OpenTransactions&) = delete;

  void add(model::Broker& broker, const Message& half, int64_t keep_ms);
  // The newest entry. Each serves one EndTransaction.
  std::optional<Half> take(std::string_view topic, std::string_view transaction_id);
  void clear();

 private:
  using Key = std::pair<std::string, std::string>;

  Timeline& timeline_;
  std::multimap<Key, std::pair<Half, Timeline::Timer>> halves_;
};

}  // namespace rmqconform::proxy
