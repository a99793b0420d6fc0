#pragma once

#include <memory>

#include "captures/packets/input_stream.hpp"
#include "captures/packets/packet.hpp"

namespace rmqconform::captures {

// Throws DecodeError if the input is neither format. The source throws it where the input breaks.
// libpcap cannot do this job: it refuses a pcapng file whose interfaces differ in link type or snap length.
PacketSource read_pcap_or_pcapng(const std::shared_ptr<InputStream>& input);

}  // namespace rmqconform::captures
