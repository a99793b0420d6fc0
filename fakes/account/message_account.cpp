#include "fakes/account/message_account.hpp"

#include "fakes/account/tracker.hpp"

namespace rmqconform::account {

MessageAccount::MessageAccount(Options options) : tracker_(std::make_unique<Tracker>(options)) {}
MessageAccount::MessageAccount(MessageAccount&&) noexcept = default;
MessageAccount& MessageAccount::operator=(MessageAccount&&) noexcept = default;
MessageAccount::~MessageAccount() = default;

void MessageAccount::add(const Json& exchange) {
  tracker_->add(ExchangeView(exchange));
}

void MessageAccount::add_command(std::string_view name, const Json& arguments, const Json& result) {
  tracker_->add_command(name, arguments, result);
}

void MessageAccount::note_gaps() {
  tracker_->note_gaps();
}

Report MessageAccount::report() const {
  return tracker_->report();
}

std::vector<QueueProgress> MessageAccount::queues() const {
  return queue_progress(tracker_->state());
}

}  // namespace rmqconform::account
