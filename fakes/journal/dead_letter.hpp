#pragma once

#include "base/json.hpp"

namespace rmqconform {

// Whether a broker puts the message of this described `send_back` in the dead-letter topic, after that delivery
// attempt.
inline bool is_dead_letter(const Json& send_back, int64_t attempt) {
  return integer(send_back, "delay_level") < 0 || attempt > integer(send_back, "max_retries", INT64_MAX);
}

}  // namespace rmqconform
