// File formats, link headers, reassembly, both protocols and the transcript. The input is a capture file.
#include <sys/mman.h>
#include <unistd.h>

#include "base/errors.hpp"
#include "base/fuzzing.hpp"
#include "captures/analysis/transcript.hpp"
#include "captures/decoding/reader.hpp"
#include "captures/packets/packet_files.hpp"
#include "fakes/journal/fields.hpp"

namespace rmqconform {

void fuzz(std::string_view input) {
  static const int file = memfd_create("capture", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, input.data(), input.size(), 0) != std::ssize(input)) {
    std::abort();
  }
  captures::Skipped skipped;
  captures::PacketSource in_file;
  try {
    in_file = captures::open_packet_files({"/proc/self/fd/" + std::to_string(file)}, skipped);
  } catch (const UserError&) {
    return;
  }
  std::vector<char> bytes;  // Exactly one packet, so that the sanitizer sees a read past its end.
  const captures::PacketSource packets = [&] {
    auto packet = in_file();
    if (packet) {
      bytes = std::vector(packet->bytes.begin(), packet->bytes.end());
      packet->bytes = {bytes.data(), bytes.size()};
    }
    return packet;
  };
  captures::transcribe(captures::read_packets(
      packets, {}, [](const Exchange& exchange) { captures::transcribe(describe(exchange, Detail::raw)); }));
}

}  // namespace rmqconform
