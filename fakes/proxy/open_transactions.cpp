#include "fakes/proxy/open_transactions.hpp"

namespace rmqconform::proxy {

void OpenTransactions::add(model::Broker& broker, const Message& half, int64_t keep_ms) {
  const auto added = halves_.emplace(Key(half.properties.get("PGROUP"), half.properties.get("UNIQ_KEY")),
                                     std::pair(Half{&broker, half.log_offset, half.queue_offset}, Timeline::Timer{}));
  added->second.second = timeline_.after(keep_ms, [this, added] { halves_.erase(added); });
}

std::optional<OpenTransactions::Half> OpenTransactions::take(std::string_view topic, std::string_view transaction_id) {
  const auto [first, end] = halves_.equal_range(Key(topic, transaction_id));
  if (first == end) {
    return std::nullopt;
  }
  const auto [half, timer] = halves_.extract(std::prev(end)).mapped();
  timeline_.cancel(timer);
  return half;
}

void OpenTransactions::clear() {
  for (const auto& [key, entry] : halves_) {
    timeline_.cancel(entry.second);
  }
  halves_.clear();
}

}  // namespace rmqconform::proxy
