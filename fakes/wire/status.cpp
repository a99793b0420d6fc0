#include "fakes/wire/status.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace rmqconform::wire {
namespace {

constexpr auto shared_statuses = std::to_array<Status>({
    {"OK", 0, 20000},
    {"SYSTEM_ERROR", 1, 50001},
    {"SYSTEM_BUSY", 2, 42900},
    {"NOT_IMPLEMENTED", 3, 50100},
    {"FLUSH_DISK_TIMEOUT", 10, 50401},
    {"SLAVE_NOT_AVAILABLE", 11, 50002},
    {"FLUSH_SLAVE_TIMEOUT", 12, 50402},
    {"TOPIC_NOT_FOUND", 17, 40402},
    {"MESSAGE_NOT_FOUND", 19, 40401},
    {"CONSUMER_GROUP_NOT_FOUND", 26, 40403},
    {"LITE_TOPIC_QUOTA_EXCEEDED", 2017, 42901},
    {"LITE_SUBSCRIPTION_QUOTA_EXCEEDED", 2018, 42902},
});

constexpr auto remoting_statuses = std::to_array<Status>({
    {"TRANSACTION_FAILED", 4, 50001},
    {"MESSAGE_ILLEGAL", 13, 50001},
    {"SERVICE_NOT_AVAILABLE", 14, 50001},
    {"VERSION_NOT_SUPPORTED", 15, 50001},
    {"NO_PERMISSION", 16, 50001},
    {"TOPIC_EXIST_ALREADY", 18, 50001},
    {"PULL_RETRY_IMMEDIATELY", 20, 50001},
    {"PULL_OFFSET_MOVED", 21, 50001},
    {"QUERY_NOT_FOUND", 22, 50001},
    {"SUBSCRIPTION_PARSE_FAILED", 23, 50001},
    {"SUBSCRIPTION_NOT_EXIST", 24, 50001},
    {"SUBSCRIPTION_NOT_LATEST", 25, 50001},
    {"FILTER_DATA_NOT_EXIST", 27, 50001},
    {"FILTER_DATA_NOT_LATEST", 28, 50001},
    {"INVALID_PARAMETER", 29, 50001},
    {"NO_BUYER_ID", 204, 50001},
    {"NOT_IN_CURRENT_UNIT", 205, 50001},
    {"CONSUMER_NOT_ONLINE", 206, 50001},
    {"CONSUME_MSG_TIMEOUT", 207, 50001},
    {"NO_MESSAGE", 208, 50001},
    {"POLLING_FULL", 209, 50001},
    {"POLLING_TIMEOUT", 210, 50001},
    {"BROKER_NOT_EXIST", 211, 50001},
    {"BROADCAST_CONSUMPTION", 213, 50001},
    {"FLOW_CONTROL", 215, 50001},
    {"ILLEGAL_OPERATION", 604, 50001},
    {"GO_AWAY", 1500, 50001},
});

constexpr auto grpc_statuses = std::to_array<Status>({
    {"MULTIPLE_RESULTS", 1, 30000},
    {"BAD_REQUEST", 29, 40000},
    {"ILLEGAL_ACCESS_POINT", 29, 40001},
    {"ILLEGAL_TOPIC", 29, 40002},
    {"ILLEGAL_CONSUMER_GROUP", 29, 40003},
    {"ILLEGAL_MESSAGE_TAG", 29, 40004},
    {"ILLEGAL_MESSAGE_KEY", 29, 40005},
    {"ILLEGAL_MESSAGE_GROUP", 29, 40006},
    {"ILLEGAL_MESSAGE_PROPERTY_KEY", 29, 40007},
    {"INVALID_TRANSACTION_ID", 29, 40008},
    {"ILLEGAL_MESSAGE_ID", 29, 40009},
    {"ILLEGAL_FILTER_EXPRESSION", 23, 40010},
    {"ILLEGAL_INVISIBLE_TIME", 29, 40011},
    {"ILLEGAL_DELIVERY_TIME", 29, 40012},
    {"INVALID_RECEIPT_HANDLE", 208, 40013},
    {"MESSAGE_PROPERTY_CONFLICT_WITH_TYPE", 29, 40014},
    {"UNRECOGNIZED_CLIENT_TYPE", 29, 40015},
    {"MESSAGE_CORRUPTED", 13, 40016},
    {"CLIENT_ID_REQUIRED", 29, 40017},
    {"ILLEGAL_POLLING_TIME", 29, 40018},
    {"ILLEGAL_OFFSET", 29, 40019},
    {"ILLEGAL_LITE_TOPIC", 29, 40020},
    {"UNAUTHORIZED", 16, 40100},
    {"PAYMENT_REQUIRED", 1, 40200},
    {"FORBIDDEN", 16, 40300},
    {"NOT_FOUND", 1, 40400},
    {"OFFSET_NOT_FOUND", 22, 40404},
    {"REQUEST_TIMEOUT", 1, 40800},
    {"PAYLOAD_TOO_LARGE", 13, 41300},
    {"MESSAGE_BODY_TOO_LARGE", 13, 41301},
    {"MESSAGE_BODY_EMPTY", 13, 41302},
    {"PRECONDITION_FAILED", 1, 42800},
    {"REQUEST_HEADER_FIELDS_TOO_LARGE", 1, 43100},
    {"MESSAGE_PROPERTIES_TOO_LARGE", 13, 43101},
    {"INTERNAL_ERROR", 1, 50000},
    {"PROXY_TIMEOUT", 1, 50400},
    {"UNSUPPORTED", 1, 50500},
    {"VERSION_UNSUPPORTED", 1, 50501},
    {"VERIFY_FIFO_MESSAGE_UNSUPPORTED", 1, 50502},
    {"FAILED_TO_CONSUME_MESSAGE", 1, 60000},
});

constexpr std::array<std::span<const Status>, 3> all_statuses = {shared_statuses, remoting_statuses, grpc_statuses};

struct Alias {
  std::string_view other_name;
  std::string_view name;
};

constexpr auto aliases = std::to_array<Alias>({
    {"SEND_OK", "OK"},
    {"SUCCESS", "OK"},
    {"INTERNAL_SERVER_ERROR", "SYSTEM_ERROR"},
    {"TOO_MANY_REQUESTS", "SYSTEM_BUSY"},
    {"REQUEST_CODE_NOT_SUPPORTED", "NOT_IMPLEMENTED"},
    {"MASTER_PERSISTENCE_TIMEOUT", "FLUSH_DISK_TIMEOUT"},
    {"HA_NOT_AVAILABLE", "SLAVE_NOT_AVAILABLE"},
    {"SLAVE_PERSISTENCE_TIMEOUT", "FLUSH_SLAVE_TIMEOUT"},
    {"TOPIC_NOT_EXIST", "TOPIC_NOT_FOUND"},
    {"PULL_NOT_FOUND", "MESSAGE_NOT_FOUND"},
    {"SUBSCRIPTION_GROUP_NOT_EXIST", "CONSUMER_GROUP_NOT_FOUND"},
    {"LMQ_QUOTA_EXCEEDED", "LITE_TOPIC_QUOTA_EXCEEDED"},
});

}  // namespace

const Status* find_status(std::string_view name) {
  const std::string capitals = upper(name);
  const auto* alias = std::ranges::find(aliases, capitals, &Alias::other_name);
  const std::string_view wanted = alias != aliases.end() ? alias->name : capitals;
  for (const auto table : all_statuses) {
    if (const auto found = std::ranges::find(table, wanted, &Status::name); found != table.end()) {
      return &*found;
    }
  }
  return nullptr;
}

const Status& status_named(std::string_view name) {
  if (const Status* status = find_status(name)) {
    return *status;
  }
  std::vector<std::string> known;
  for (const auto table : all_statuses) {
    for (const Status& status : table) {
      known.emplace_back(status.name);
    }
  }
  for (const Alias& alias : aliases) {
    known.emplace_back(alias.other_name);
  }
  throw ValueError("", unknown_name("status", name, known));
}

bool server_has_status(ServerVersion server, const Status& status) {
  constexpr auto new_in_5 = std::to_array<int32_t>({29, 209, 210, 211, 213, 604, 1500, 2017, 2018});
  return server == ServerVersion::v5_5 || std::ranges::count(new_in_5, status.remoting_code) == 0;
}

std::string status_name(Protocol protocol, int32_t code) {
  const bool grpc = protocol == Protocol::grpc;
  for (const auto table : {all_statuses[0], all_statuses[grpc ? 2 : 1]}) {
    const auto found = std::ranges::find(table, code, grpc ? &Status::grpc_code : &Status::remoting_code);
    if (found != table.end()) {
      return std::string(found->name);
    }
  }
  return std::to_string(code);
}

}  // namespace rmqconform::wire
