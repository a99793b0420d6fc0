#include "captures/live/live_capture.hpp"

#include <fmt/format.h>
#include <pcap/pcap.h>
#include <poll.h>

#include <array>

#include "base/errors.hpp"

// libpcap can also capture D-Bus and RDMA. These empty versions of those two modules keep the linker from taking the
// real ones, which need libraries that cannot be linked statically.
extern "C" {
pcap_t* dbus_create(const char* /*device*/, char* /*error*/, int* is_ours) {
  *is_ours = 0;
  return nullptr;
}
int dbus_findalldevs(void* /*devices*/, char* /*error*/) {
  return 0;
}
pcap_t* rdmasniff_create(const char* device, char* error, int* is_ours) {
  return dbus_create(device, error, is_ours);
}
int rdmasniff_findalldevs(void* /*devices*/, char* /*error*/) {
  return 0;
}
}

namespace rmqconform::captures {
namespace {

constexpr int live_snap_bytes = 256 << 10;
constexpr int live_buffer_bytes = 64 << 20;
constexpr int live_batch_ms = 20;

template <class Record>
std::string_view bytes_of_record(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

}  // namespace

LiveCapture::LiveCapture(std::string interface, const std::string& filter, RecordingFile& file)
    : interface_(std::move(interface)), file_(file), handle_(nullptr, pcap_close) {
  std::array<char, PCAP_ERRBUF_SIZE> error{};
  handle_.reset(pcap_create(interface_.c_str(), error.data()));
  if (!handle_) {
    throw UserError(fmt::format("cannot capture on {}: {}", interface_, error.data()));
  }
  pcap* handle = handle_.get();
  pcap_set_snaplen(handle, live_snap_bytes);
  pcap_set_buffer_size(handle, live_buffer_bytes);
  pcap_set_timeout(handle, live_batch_ms);
  if (const int status = pcap_activate(handle); status < 0) {
    throw UserError(
        fmt::format("cannot capture on {}: {} ({})", interface_, pcap_statustostr(status), pcap_geterr(handle)));
  }
  bpf_program program{};
  require(pcap_compile(handle, &program, filter.c_str(), 1, PCAP_NETMASK_UNKNOWN) == 0);
  const int filtered = pcap_setfilter(handle, &program);
  pcap_freecode(&program);
  require(filtered == 0 && pcap_setnonblock(handle, 1, error.data()) == 0);

  // libpcap's own writer does not report a full disk.
  constexpr uint32_t magic = 0xA1B2C3D4;
  constexpr int raw_ip_in_files = 101;
  const int link = pcap_datalink(handle);
  file_.append(bytes_of_record(pcap_file_header{magic, PCAP_VERSION_MAJOR, PCAP_VERSION_MINOR, 0, 0, live_snap_bytes,
                                                static_cast<uint32_t>(link == DLT_RAW ? raw_ip_in_files : link)}));
}

bool LiveCapture::copy_packets() {
  constexpr size_t batch_bytes = size_t{1} << 20U;
  pollfd waiting{.fd = pcap_get_selectable_fd(handle_.get()), .events = POLLIN};
  poll(&waiting, 1, 5 * live_batch_ms);
  std::string batch;
  pcap_pkthdr* header = nullptr;
  const u_char* bytes = nullptr;
  int result = 0;
  while (batch.size() < batch_bytes && (result = pcap_next_ex(handle_.get(), &header, &bytes)) == 1) {
    batch += bytes_of_record(std::array{static_cast<uint32_t>(header->ts.tv_sec),
                                        static_cast<uint32_t>(header->ts.tv_usec), header->caplen, header->len});
    batch.append(reinterpret_cast<const char*>(bytes), header->caplen);
  }
  file_.append(batch);
  require(result >= 0);
  return !batch.empty();
}

uint64_t LiveCapture::dropped_packets() const {
  pcap_stat counts{};
  require(pcap_stats(handle_.get(), &counts) == 0);
  return counts.ps_drop;
}

void LiveCapture::require(bool succeeded) const {
  if (!succeeded) {
    throw UserError(fmt::format("cannot capture on {}: {}", interface_, pcap_geterr(handle_.get())));
  }
}

}  // namespace rmqconform::captures
