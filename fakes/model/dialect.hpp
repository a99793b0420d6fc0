#pragma once

#include <string_view>

#include "base/server_version.hpp"
#include "fakes/model/refusal.hpp"

namespace rmqconform::model {

// How one server version answers. The defaults are those of 5.5.1. Handlers ask for a trait, and never for the version.
// Which requests and settings a version has is in wire::request_table and in broker_settings.cpp.
struct Dialect {
  ServerVersion server = ServerVersion::v5_5;
  std::string_view release = "V5_5_1";
  std::string_view transferred_rate_key = "getTransferredTps";

  // Replies have the fields that 5.0 added, such as a send's transactionId and a route's enableActingMaster.
  bool has_fields_of_5 = true;
  bool has_attributes = true;  // Of topics and groups. So also message types, lite topics and priorities.
  bool has_timers = true;      // Otherwise TIMER_DELIVER_MS and its relatives are ordinary properties.
  bool has_system_topics_of_5 = true;
  bool has_plain_acl = false;  // The access control of 4.x, in place of users and policies.
  bool has_proxy_protocol = true;
  bool nameserver_answers_unknown_requests = true;

  Code invalid_parameter = Code::invalid_parameter;
  bool refuses_empty_bodies = true;
  bool checks_batches_first = true;  // For their size and for a retry topic, before the store sees them.
  bool checks_group_names = true;
  bool checks_commits = true;         // For a topic or a group that does not exist.
  bool slaves_refuse_as_busy = true;  // Otherwise a slave refuses a send as unavailable, and serves every pull.

  // Adds MSG_REGION, TRACE_ON and a missing UNIQ_KEY, keeps WAIT, and ends the last property with a separator. A half
  // message also gets __transactionId__, and loses REAL_TOPIC when it is committed.
  bool completes_properties = true;
  bool copies_batch_properties = false;  // The batch's own are appended to those of each message in it.
  bool retry_send_at_limit_is_dead = false;
  bool retry_send_of_locking_group_is_dead = true;

  bool unwritten_queue_has_offset_zero = false;
  bool time_search_can_pass_the_end = true;
};

constexpr Dialect dialect_of(ServerVersion server) {
  if (server == ServerVersion::v5_5) {
    return {};
  }
  return {.server = server,
          .release = "V4_9_7",
          .transferred_rate_key = "getTransferedTps",
          .has_fields_of_5 = false,
          .has_attributes = false,
          .has_timers = false,
          .has_system_topics_of_5 = false,
          .has_plain_acl = true,
          .has_proxy_protocol = false,
          .nameserver_answers_unknown_requests = false,
          .invalid_parameter = Code::system_error,
          .refuses_empty_bodies = false,
          .checks_batches_first = false,
          .checks_group_names = false,
          .checks_commits = false,
          .slaves_refuse_as_busy = false,
          .completes_properties = false,
          .copies_batch_properties = true,
          .retry_send_at_limit_is_dead = true,
          .retry_send_of_locking_group_is_dead = false,
          .unwritten_queue_has_offset_zero = true,
          .time_search_can_pass_the_end = false};
}

}  // namespace rmqconform::model
