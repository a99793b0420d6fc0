#pragma once

#include "base/message.hpp"
#include "fakes/proxy/handlers.hpp"

namespace rmqconform::proxy {

// A producer's message as the broker gets it, but for its queue. Throws Failure if it breaks a rule or a limit.
Message to_stored_message(const Call& call, const v2::Message& sent);

}  // namespace rmqconform::proxy
