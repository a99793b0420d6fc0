#include "captures/packets/packet_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/errors.hpp"
#include "captures/packets/file_formats.hpp"

namespace rmqconform::captures {
namespace {

// One file, and its next packet.
class PacketFile {
 public:
  explicit PacketFile(const std::filesystem::path& path) : name_(path == "-" ? "standard input" : path.string()) {
    try {
      packets_ = read_pcap_or_pcapng(std::make_shared<InputStream>(path));
    } catch (const DecodeError& error) {
      throw UserError(fmt::format("{}: cannot read it as a pcap or pcapng file: {}", name_, error.what()));
    }
  }

  bool advance(Skipped& skipped) {
    try {
      packet_ = packets_();
    } catch (const DecodeError& error) {
      packet_.reset();
      skipped.add_broken_file(name_, fmt::format("after packet {}: {}", count_, error.what()));
    }
    if (!packet_) {
      packets_ = nullptr;
    }
    ++count_;
    return packet_.has_value();
  }

  Packet packet() const { return packet_.value_or(Packet()); }

 private:
  std::string name_;
  PacketSource packets_;
  std::optional<Packet> packet_;
  uint64_t count_ = 0;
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
