#pragma once

#include "base/json.hpp"
#include "fakes/wire/remoting.hpp"

namespace rmqconform::calibration {

wire::Frame frame_of(const Json& request);
// Every part of a frame but its opaque, with its body and its offset ids decoded.
Json describe_frame(const wire::Frame& frame);

}  // namespace rmqconform::calibration
