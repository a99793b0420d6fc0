#pragma once

#include <filesystem>
#include <string_view>

namespace rmqconform::captures {

// A new file that only its owner can read. Everything here throws a UserError that names the file and the cause.
class RecordingFile {
 public:
  // Refuses a path that exists: a recording cannot be made again, and the old file's mode may be wider.
  explicit RecordingFile(std::filesystem::path path);
  // Removes the file unless keep() was called.
  ~RecordingFile();
  RecordingFile(const RecordingFile&) = delete;
  RecordingFile& operator=(const RecordingFile&) = delete;

  void keep() { kept_ = true; }
  // The bytes have reached the system when it returns, so killing the process does not lose them.
  void append(std::string_view bytes);

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  int descriptor_;
  bool kept_ = false;
};

}  // namespace rmqconform::captures
