#pragma once

#include <optional>
#include <string_view>

#include "fakes/wire/operations.hpp"

namespace rmqconform::captures {

struct FrameSearch {
  size_t offset = 0;                       // No frame starts before this.
  std::optional<wire::Protocol> protocol;  // Set if one starts there; else more bytes must come.
};

// Finds where frames begin in bytes from the middle of a connection. With `last`, no more will follow them.
FrameSearch find_frame(std::string_view bytes, std::optional<wire::Protocol> expected, bool last);

bool looks_like_tls(std::string_view segment);

}  // namespace rmqconform::captures
