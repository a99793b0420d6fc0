#pragma once

#include "base/json.hpp"
#include "fakes/nameserver/node.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/request_table.hpp"

// Each file's opening comment says how its requests differ from the real NameServer's.
namespace rmqconform::nameserver {

wire::Frame reply_with(const wire::Frame& request, const Json& body,
                       wire::BrokerIds broker_ids = wire::BrokerIds::bare);

struct Handler {
  int32_t code;
  wire::Frame (*handle)(Node&, const wire::Frame&);
};
using Handlers = std::vector<Handler>;

// Each is at the end of the file of that name.
Handlers route_handlers();
Handlers settings_handlers();
Handlers topic_lists_handlers();

}  // namespace rmqconform::nameserver
