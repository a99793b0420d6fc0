#include "fakes/account/service_tally.hpp"

#include <algorithm>
#include <array>

namespace rmqconform::account {
namespace {

// What a client does by itself, whether or not its application gets anything done.
bool is_upkeep(std::string_view op) {
  constexpr auto ops = std::to_array<std::string_view>(
      {"route", "heartbeat", "settings", "unregister", "members", "assignment", "lock", "unlock", "check_filter",
       "sync_lite", "commit", "end_transaction", "verify_result", "stack_trace_result", "unknown"});
  return std::ranges::find(ops, op) != ops.end();
}

bool refuses_credentials(const ExchangeView& request, std::string_view status) {
  constexpr auto statuses = std::to_array<std::string_view>(
      {"NO_PERMISSION", "UNAUTHORIZED", "FORBIDDEN", "UNAUTHENTICATED", "PERMISSION_DENIED"});
  // 4.9 answers SYSTEM_ERROR.
  return std::ranges::find(statuses, status) != statuses.end() ||
         text_in(request.fields, "remark").find("AclException") != std::string_view::npos;
}

}  // namespace

void ServiceTally::add(const ExchangeView& request) {
  const bool is_granted = request.status == "OK" || request.status == "MULTIPLE_RESULTS" ||
                          (request.op == "send" && means_stored(request.status)) ||
                          (request.op == "receive" && means_polled(request.status));
  const bool is_lookup = request.op.ends_with("_offset");
  const bool is_work = !is_upkeep(request.op);
  if (is_granted || request.status == "QUERY_NOT_FOUND" || request.status == "PULL_OFFSET_MOVED") {
    (is_lookup || !is_granted ? likely_granted_ : service_.granted) += is_work ? 1 : 0;
    return;
  }
  const std::string_view status = request.ending(request.status);
  if (request.status.empty() && !request.faulted() &&
      (!has(request.fields, "grpc_status") || status == "CANCELLED" || status == "DEADLINE_EXCEEDED")) {
    (request.outcome == "oneway" ? oneway_ : likely_granted_) += is_work && request.outcome != "malformed" ? 1 : 0;
    return;
  }
  ++service_.refused;
  const bool misses_route = request.op == "route" && !request.topic.starts_with(retry_prefix);
  const Weight weight = refuses_credentials(request, status) ? Weight::credentials
                        : is_work                            ? Weight::work
                        : misses_route                       ? Weight::route
                                                             : Weight::upkeep;
  if (weight > heaviest_) {
    heaviest_ = weight;
    service_.refused_op = request.op;
    service_.refused_status = status;
  }
}

Service ServiceTally::result() const {
  Service service = service_;
  service.granted += heaviest_ < Weight::credentials ? oneway_ : 0;
  service.granted += heaviest_ < Weight::work ? likely_granted_ : 0;
  return service;
}

}  // namespace rmqconform::account
