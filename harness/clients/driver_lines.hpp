#pragma once

#include "harness/clients/driver.hpp"

// Reads each kind of line that a driver writes. All throw DecodeError.
namespace rmqconform {

Hello read_hello(const Json& line);
CallAnswer read_call_answer(const Json& line);
Callback read_callback(const Json& line);

}  // namespace rmqconform
