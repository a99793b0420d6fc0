#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace rmqconform::captures {

// The bytes of a file, or of standard input for "-". gzip, zstd and lz4 are recognised by content and decompressed.
// Everything here throws DecodeError.
class InputStream {
 public:
  explicit InputStream(const std::filesystem::path& path);

  // The next `size` bytes, or fewer at the end. They last until the next call.
  std::string_view peek(size_t size);
  std::string_view take(size_t size);

  // Moves bytes from `input` to `room`, and shortens both. Returns whether a compressed frame has just ended.
  using Decompressor = std::function<bool(std::string_view& input, std::span<char>& room)>;

 private:
  size_t read_file(std::span<char> room);
  size_t read_decompressed(std::span<char> room);

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string buffer_;
  size_t start_ = 0;
  size_t end_ = 0;
  Decompressor decompress_;
  std::string compressed_;
  std::string_view compressed_rest_;
  bool between_frames_ = false;
};

}  // namespace rmqconform::captures
