#include "fakes/faults/action_table.hpp"

#include <array>

namespace rmqconform::faults {

std::span<const ActionKind> action_kinds() {
  using enum ActionKind::Sides;
  static constexpr auto kinds = std::to_array<ActionKind>({
      {"edit_request", both, "changed the request"},
      {"store", fault, "handled it"},
      {"push", fault, "sent the client a request"},
      {"goaway", fault, "sent GOAWAY"},
      {"delay_ms", fault, "waited {} ms"},
      {"hold", fault, "held it"},
      {"edit_messages", both, "changed its messages"},
      {"edit_reply", both, "changed the reply"},
      {"remark", both, ""},
      {"status", both, "answered {}"},
      {"entries", both, "answered its entries {}"},
      {"grpc_status", fault, "ended the call with gRPC status {}"},
      {"corrupt", fault, "corrupted the reply"},
      {"split", fault, "wrote the reply in pieces of {} bytes"},
      {"cut", fault, "cut the reply after {} bytes"},
      {"drop", both, "gave no reply"},
      {"rst_stream", fault, "reset the stream"},
      {"black_hole", fault, "made the connection silent"},
      {"close", fault, "closed the connection"},
      {"reset", fault, "reset the connection"},
      {"commands", fault, "ran {}"},
      {"repeat", mutant, "repeated it {} times"},
  });
  return kinds;
}

}  // namespace rmqconform::faults
