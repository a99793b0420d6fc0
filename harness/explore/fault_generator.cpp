#include "harness/explore/fault_generator.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace rmqconform::explore {
namespace {

struct FaultRow {
  std::string_view kind;
  std::string_view actions;
  std::string_view on_remoting;
  std::string_view on_grpc;
};

constexpr std::string_view every_remoting_operation =
    "send receive route heartbeat members query_offset max_offset commit lock unlock send_back ack change_invisible "
    "assignment unregister";
constexpr std::string_view every_grpc_operation =
    "send receive route heartbeat assignment ack change_invisible dead_letter sync_lite end_transaction unregister";

constexpr auto fault_rows = std::to_array<FaultRow>({
    {"busy", R"({"status": "SYSTEM_BUSY"})", every_remoting_operation, every_grpc_operation},
    {"refused", R"({"status": "SYSTEM_ERROR"})", every_remoting_operation, every_grpc_operation},
    {"refused", R"({"status": "SERVICE_NOT_AVAILABLE"})", "send", ""},
    {"refused", R"({"status": "NO_PERMISSION"})", "send receive send_back", ""},
    {"refused", R"({"status": "FORBIDDEN"})", "", "send receive"},
    {"refused", R"({"status": "TOPIC_NOT_FOUND"})", "send receive route", "send receive route"},
    {"refused", R"({"status": "SUBSCRIPTION_NOT_EXIST"})", "receive", ""},
    {"refused", R"({"status": "SUBSCRIPTION_NOT_LATEST"})", "receive", ""},
    {"refused", R"({"status": "FLOW_CONTROL"})", "receive", ""},
    {"refused", R"({"status": "INVALID_RECEIPT_HANDLE"})", "", "ack change_invisible dead_letter"},
    {"not-flushed", R"({"status": "FLUSH_DISK_TIMEOUT", "store": true})", "send", "send"},
    {"not-flushed", R"({"status": "FLUSH_SLAVE_TIMEOUT", "store": true})", "send", "send"},
    {"lost-request", R"({"drop": true})", every_remoting_operation, every_grpc_operation},
    {"lost-reply", R"({"drop": true, "store": true})", "send receive lock send_back ack change_invisible",
     "send receive ack change_invisible dead_letter"},
    {"lost-reply", R"({"close": true, "store": true})", "send receive lock send_back ack",
     "send receive ack change_invisible"},
    {"cut-off", R"({"close": true})", every_remoting_operation, every_grpc_operation},
    {"cut-off", R"({"reset": true})", "send receive route heartbeat", "send receive route settings"},
    {"cut-off", R"({"grpc_status": "UNAVAILABLE"})", "", "send receive route heartbeat assignment ack settings"},
    {"cut-off", R"({"rst_stream": true})", "", "send receive ack settings"},
    {"cut-off", R"({"goaway": true})", "", "send receive heartbeat"},
    {"slow", R"({"delay_ms": 700})", every_remoting_operation, every_grpc_operation},
    {"slow", R"({"delay_ms": 900, "store": true})", "send receive route members query_offset lock",
     "send receive route assignment ack settings"},
    {"slow", R"({"delay_ms": 3600, "store": true})", "send route send_back lock query_offset",
     "send ack change_invisible"},
    {"held", R"({"hold": true, "store": true})", "send receive route members query_offset lock send_back assignment",
     "send receive route assignment ack change_invisible settings sync_lite"},
});

}  // namespace

std::vector<PossibleFault> possible_faults(wire::Protocol protocol) {
  std::vector<PossibleFault> faults;
  for (const FaultRow& row : fault_rows) {
    for (const std::string_view operation :
         split(protocol == wire::Protocol::grpc ? row.on_grpc : row.on_remoting, ' ')) {
      faults.push_back({std::string(operation), row.kind, parse_json(row.actions).as_object()});
    }
  }
  return faults;
}

const PossibleFault* FaultGenerator::choose(Random& random, const std::vector<std::string>& operations,
                                            const std::vector<std::string>& kinds) {
  constexpr int draws = 3;
  std::vector<size_t> fitting;
  for (size_t index = 0; index < faults_.size(); ++index) {
    if (std::ranges::count(operations, faults_[index].operation) > 0 &&
        (kinds.empty() || std::ranges::count(kinds, faults_[index].kind) > 0)) {
      fitting.push_back(index);
    }
  }
  if (fitting.empty()) {
    return nullptr;
  }
  size_t chosen = random.pick(fitting);
  for (int draw = 1; draw < draws; ++draw) {
    const size_t other = random.pick(fitting);
    chosen = uses_[other] < uses_[chosen] ? other : chosen;
  }
  ++uses_[chosen];
  return &faults_[chosen];
}

}  // namespace rmqconform::explore
