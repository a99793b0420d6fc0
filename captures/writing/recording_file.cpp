#include "captures/writing/recording_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/errors.hpp"

namespace rmqconform::captures {

RecordingFile::RecordingFile(std::filesystem::path path)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) {
    fail();
  }
}

RecordingFile::~RecordingFile() {
  close(descriptor_);
  if (!kept_) {
    unlink(path_.c_str());
  }
}

void RecordingFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else if (errno != EINTR) {
      fail();
    }
  }
}

void RecordingFile::fail() const {
  throw UserError(fmt::format("cannot record to {}: {}", path_.string(), std::generic_category().message(errno)));
}

}  // namespace rmqconform::captures
