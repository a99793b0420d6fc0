#include "captures/decoding/method_guess.hpp"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <array>
#include <string>

#include "base/text.hpp"

namespace rmqconform::captures {
namespace {

using google::protobuf::UnknownField;

// Each field's number and a letter: `v` a number, `s` text, `r` a message shaped like a Resource, `e` a message that
// starts with a number, `w` one shaped like a RocketMQ message, and `m` any other. A repeated field shows once.
std::string shape_of(std::string_view message, bool nested = false);

char kind_of(const UnknownField& field, bool nested) {
  if (field.type() != UnknownField::TYPE_LENGTH_DELIMITED) {
    return 'v';
  }
  const std::string& bytes = field.length_delimited();
  // The first byte of a message is a tag, which for these small field numbers is a control character.
  if (!bytes.empty() && static_cast<unsigned char>(bytes.front()) >= ' ' && is_utf8(bytes)) {
    return 's';
  }
  const std::string inner = nested ? std::string() : shape_of(bytes, true);
  if (inner == "2s" || inner == "1s2s") {
    return 'r';
  }
  if (glob_matches("1m*3m*", inner) && !glob_matches("1m*3v*", inner)) {
    return 'w';
  }
  return glob_matches("?v*", inner) ? 'e' : 'm';
}

std::string shape_of(std::string_view message, bool nested) {
  google::protobuf::UnknownFieldSet fields;
  if (!fields.ParseFromArray(message.data(), static_cast<int>(message.size()))) {
    return "?";
  }
  std::string shape;
  for (int i = 0; i < fields.field_count(); ++i) {
    if (i == 0 || fields.field(i).number() != fields.field(i - 1).number()) {
      shape += std::to_string(fields.field(i).number()) + kind_of(fields.field(i), nested);
    }
  }
  return shape;
}

struct MethodShape {
  std::string_view shape;
  std::string_view method;
  bool distinctive = true;
};

constexpr auto method_shapes = std::to_array<MethodShape>({
    {"1w", "SendMessage"},
    {"1r2m3v4v*", "PullMessage"},
    {"1r2m*4v*", "ReceiveMessage"},
    {"1r2r3e", "QueryAssignment"},
    {"1r2r3s4e*", "ChangeInvisibleDuration"},
    {"1r2r3s4s*", "ForwardMessageToDeadLetterQueue"},
    {"1r2r3r", "AckMessage"},
    {"1r2r3m", "AckMessage"},
    {"1r2e", "QueryRoute"},
    {"1r2s3s*", "EndTransaction"},
    {"1r2s", "RecallMessage"},
    {"2r3r*", "SyncLiteSubscription"},
    {"1v2r3r*", "SyncLiteSubscription"},
    {"1r2v", "Heartbeat"},
    {"2v", "Heartbeat", false},
    {"1m2v", "Heartbeat", false},
    {"1r", "NotifyClientTermination", false},
    {"1m", "NotifyClientTermination", false},
    {"", "NotifyClientTermination", false},
    {"2e", "Telemetry", false},
    {"1e3?", "Telemetry", false},
    {"1e4?", "Telemetry", false},
});

}  // namespace

std::string_view guess_method(std::string_view request, bool known) {
  const std::string shape = shape_of(request);
  const auto* found = std::ranges::find_if(method_shapes, [&](const MethodShape& candidate) {
    return (known || candidate.distinctive) && glob_matches(candidate.shape, shape);
  });
  return found != method_shapes.end() ? found->method : std::string_view();
}

bool is_server_command(std::string_view message) {
  // No reply has a field above 3, and the server's own commands are 5 to 9.
  const std::string shape = shape_of(message);
  const std::string_view command = std::string_view(shape).substr(shape.starts_with("1e") ? 2 : 0);
  return command.size() == 2 && command[0] >= '5' && command[0] <= '9' && command[1] != 'v';
}

}  // namespace rmqconform::captures
