#pragma once

#include <filesystem>
#include <vector>

#include "captures/packets/packet.hpp"
#include "captures/packets/skipped.hpp"

namespace rmqconform::captures {

// The packets of pcap and pcapng files, merged by time, so rotated files may be named in any order. "-" is standard
// input. A file may be compressed. Throws UserError if a file is no capture. One that breaks further on is noted in
// `skipped`, which must outlive the source.
PacketSource open_packet_files(const std::vector<std::filesystem::path>& files, Skipped& skipped);

}  // namespace rmqconform::captures
