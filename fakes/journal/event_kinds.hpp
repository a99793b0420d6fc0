#pragma once

#include <cstdint>
#include <string_view>

#include "base/enum_names.hpp"

// The closed sets of values in events, each with its names.
namespace rmqconform {

enum class EventKind : uint8_t {
  step,
  call,
  result,
  delivered,
  processed,
  execute,
  check,
  usage,
  connected,
  disconnected,
  stream_ended,
  internal_error,
};
constexpr std::string_view event_kind_list =
    "step call result delivered processed execute check usage connected disconnected stream_ended internal_error";

enum class ClientKind : uint8_t { producer, push, pull, simple, lite_push, lite_simple };
constexpr std::string_view client_kind_list = "producer push pull simple lite_push lite_simple";

// A call on a client's API.
enum class ApiCall : uint8_t {
  start,
  close,
  send,
  send_many,
  recall,
  request,
  reply,
  queues,
  receive,
  drain,
  ack,
  change_invisible,
  commit,
  seek,
  pause,
  resume,
  subscribe,
  unsubscribe,
  subscribe_lite,
  unsubscribe_lite,
  edit,
};
constexpr std::string_view api_call_list =
    "start close send send_many recall request reply queues receive drain ack change_invisible commit seek pause "
    "resume subscribe unsubscribe subscribe_lite unsubscribe_lite edit";

enum class SendMode : uint8_t { sync, async, oneway, batch, transaction };
constexpr std::string_view send_mode_list = "sync async oneway batch transaction";

inline const EnumNames<EventKind> event_kinds(event_kind_list);
inline const EnumNames<ClientKind> client_kinds(client_kind_list);
inline const EnumNames<ApiCall> api_calls(api_call_list);
inline const EnumNames<SendMode> send_modes(send_mode_list);

inline bool has_listener(ClientKind kind) {
  return kind == ClientKind::push || kind == ClientKind::lite_push;
}
inline bool is_simple(ClientKind kind) {
  return kind == ClientKind::simple || kind == ClientKind::lite_simple;
}
inline bool is_lite(ClientKind kind) {
  return kind == ClientKind::lite_push || kind == ClientKind::lite_simple;
}

}  // namespace rmqconform
