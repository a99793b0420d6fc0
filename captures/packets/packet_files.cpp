#include "captures/packets/packet_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "base/errors.hpp"
#include "captures/packets/libpcap.hpp"

namespace rmqconform::captures {
namespace {

class PacketFile {
 public:
  explicit PacketFile(const std::filesystem::path& path) : name_(path == "-" ? "standard input" : path.string()) {
    std::array<char, PCAP_ERRBUF_SIZE> error{};
    handle_.reset(RMQCONFORM_LIBPCAP(pcap_open_offline)(path.c_str(), error.data()));
    if (!handle_) {
      std::string_view cause = error.data();
      cause.remove_prefix(cause.starts_with(name_ + ": ") ? name_.size() + 2 : 0);
      throw UserError(fmt::format("{}: cannot read it as a pcap or pcapng file: {}", name_, cause));
    }
    const int link = RMQCONFORM_LIBPCAP(pcap_datalink)(handle_.get());
    packet_.link = link == DLT_RAW ? LinkType::raw_ip : static_cast<LinkType>(link);
  }

  bool advance(Skipped& skipped) {
    constexpr int64_t last_second = int64_t{1} << 40U;  // Keeps arithmetic on a damaged time from overflowing.
    pcap_pkthdr* header = nullptr;
    const u_char* bytes = nullptr;
    const int result = next_(handle_.get(), &header, &bytes);
    if (result == PCAP_ERROR) {
      skipped.add_broken_file(fmt::format("the rest of {} after packet {}: {}", name_, packets_,
                                          RMQCONFORM_LIBPCAP(pcap_geterr)(handle_.get())));
    }
    if (result != 1) {
      handle_.reset();
      return false;
    }
    ++packets_;
    packet_.time_us = std::clamp<int64_t>(header->ts.tv_sec, 0, last_second) * 1'000'000 + header->ts.tv_usec;
    packet_.bytes = {reinterpret_cast<const char*>(bytes), header->caplen};
    packet_.cut_bytes = header->len - std::min(header->len, header->caplen);
    return true;
  }

  const Packet& packet() const { return packet_; }

 private:
  std::string name_;
  std::unique_ptr<pcap_t, decltype(&pcap_close)> handle_{nullptr, RMQCONFORM_LIBPCAP(pcap_close)};
  decltype(&pcap_next_ex) next_ = RMQCONFORM_LIBPCAP(pcap_next_ex);
  Packet packet_;
  uint64_t packets_ = 0;
};

class MergedFiles {
 public:
  MergedFiles(const std::vector<std::filesystem::path>& paths, Skipped& skipped) : skipped_(skipped) {
    if (std::ranges::count(paths, "-") > 1) {
      throw UserError("standard input can be named only once");
    }
    for (const auto& path : paths) {
      if (files_.emplace_back(path).advance(skipped_)) {
        waiting_.emplace(files_.back().packet().time_us, files_.size() - 1);
      }
    }
  }

  std::optional<Packet> next() {
    if (current_ && files_[*current_].advance(skipped_)) {
      const Turn turn(files_[*current_].packet().time_us, *current_);
      if (waiting_.empty() || turn.first <= waiting_.begin()->first) {
        return files_[*current_].packet();
      }
      waiting_.insert(turn);
    }
    current_.reset();
    if (waiting_.empty()) {
      return std::nullopt;
    }
    current_ = waiting_.extract(waiting_.begin()).value().second;
    return files_[*current_].packet();
  }

 private:
  using Turn = std::pair<int64_t, size_t>;  // The time of a file's next packet, and the file.

  Skipped& skipped_;
  std::vector<PacketFile> files_;
  std::set<Turn> waiting_;
  std::optional<size_t> current_;
};

}  // namespace

PacketSource open_packet_files(const std::vector<std::filesystem::path>& files, Skipped& skipped) {
  return [merged = std::make_shared<MergedFiles>(files, skipped)] { return merged->next(); };
}

}  // namespace rmqconform::captures
