#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rmqconform {

// The RocketMQ release that the `version` of a remoting request stands for: 477 is "5.3.2", and 476 "5.3.2-SNAPSHOT".
// A number that stands for no release since 3.0.1 gives "protocol N".
std::string release_name(int64_t protocol_version);

// The version to show for a remoting client. Only the Java client sends the number of its own release. The others send
// the number of the Java release that they imitate, and give "like 4.5.2".
std::string remoting_client_version(std::string_view language, int64_t protocol_version);

}  // namespace rmqconform
